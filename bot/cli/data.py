"""`emorag backup`, `restore` and `move-to-postgres`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import Json, emit, execute, progress_bar
from emorag.core.errors import InputError

if TYPE_CHECKING:
    from emorag.bot.settings import Settings

app = typer.Typer()


def _sqlite_file(settings: "Settings") -> Path:
    if settings.database_url:
        raise InputError("This is for SQLite. With PostgreSQL, use pg_dump and pg_restore.")
    return settings.sqlite_file


@app.command()
def backup(
    file: Annotated[
        Path | None, typer.Argument(help="A new file, or a folder. Default: backups/ in the data.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Copy all data to one file. The bot can keep running."""
    from emorag.core.storage.backup import copy_database, dated_path

    def copy(database: Path) -> Path:
        dated = dated_path(database, "emorag")
        target = dated if file is None else file / dated.name if file.is_dir() else file
        if not database.exists():
            raise InputError(f"There is nothing to back up in {database.parent}.")
        if target.exists():
            raise InputError(f"{target} exists. Give a new name, or a folder.")
        copy_database(database, target)
        return target

    async def work(settings: "Settings") -> None:
        target = await asyncio.to_thread(copy, _sqlite_file(settings))
        emit(as_json, {"file": str(target)}, f"Backed up to {target}.")

    execute(work)


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="A backup.")], as_json: Json = False) -> None:
    """Put a backup in place, with the bot stopped. Later erasures and opt-outs still hold."""
    from emorag.bot.app import open_engine
    from emorag.core.storage import backup as backups
    from emorag.core.storage.people import withdrawals

    async def work(settings: "Settings") -> None:
        aside = await asyncio.to_thread(backups.restore, file, _sqlite_file(settings))
        if await asyncio.to_thread(withdrawals.read_file, settings.home):
            # Every start applies them. This one keeps erased data from lying there until the next.
            async with open_engine(settings, any_embedder=True):
                pass
        days = backups.OWN_COPY_DAYS
        kept = (
            f" The database that it replaced stays up to {days} days in {aside}." if aside else ""
        )
        emit(as_json, {"replaced": str(aside) if aside else None}, f"Restored {file}.{kept}")

    execute(work)


@app.command()
def move_to_postgres(as_json: Json = False) -> None:
    """Copy the SQLite database to an empty EMORAG_DATABASE_URL, and verify every row."""
    from emorag.bot.app import open_database
    from emorag.core.storage.backup import check_unused
    from emorag.core.storage.transfer import transfer

    async def work(settings: "Settings") -> None:
        if not settings.database_url:
            raise InputError("Set EMORAG_DATABASE_URL to the PostgreSQL database to move to.")
        if not settings.sqlite_file.exists():
            raise InputError(f"There is no SQLite database in {settings.home}.")
        await asyncio.to_thread(check_unused, settings.sqlite_file)
        on_sqlite = settings.model_copy(update={"database_url": None})
        async with open_database(on_sqlite) as source, open_database(settings) as target:
            with progress_bar("Tables") as progress:
                rows = await transfer(source, target, progress)
        summary = (
            f"Moved and verified {sum(rows.values())} rows. The SQLite file is still there, and "
            f"erasures no longer reach it. Once the bot works, delete {settings.sqlite_file}."
        )
        emit(as_json, {"rows": rows}, summary)

    execute(work)
