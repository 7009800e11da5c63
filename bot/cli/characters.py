"""`emorag import`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.maintain import rate_with_model
from emorag.bot.cli.shell import Json, emit, find_character, progress_bar, with_engine
from emorag.core.errors import InputError

if TYPE_CHECKING:
    from emorag.bot.engine import Engine

app = typer.Typer()


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A character folder or a memory file.")],
    new_id: Annotated[str | None, typer.Option("--id", help="The new character's id.")] = None,
    into: Annotated[str | None, typer.Option(metavar="ID", help="Add to this character.")] = None,
    as_json: Json = False,
) -> None:
    """Import a new character, or more canon for one."""
    from emorag.core.cast.bundled import install_bundled
    from emorag.core.cast.formats.recognise import read_path
    from emorag.core.cast.importer import Destination

    async def work(engine: "Engine") -> None:
        if new_id and into:
            raise InputError("Give --id for a new character or --into for one you have, not both.")
        material = await asyncio.to_thread(read_path, path)
        if into:
            await find_character(engine, into)
        else:
            taken = [(new_id or material.suggested_id).lower()]
            await install_bundled(engine.database, engine.importer, only=taken)
        with progress_bar("Importing") as progress:
            result = await engine.importer.store(material, Destination(new_id, into), progress)
        await rate_with_model(engine, result.added_ids)
        record = {
            "id": result.id,
            "name": result.name,
            "memories": result.memories,
            "added": len(result.added_ids),
            "removed": result.removed,
            "lore_entries": result.lore_entries,
            "warnings": result.warnings,
        }
        summary = (
            f"{result.name} has {result.memories} memories ({len(result.added_ids)} new, "
            f"{result.removed} removed). Try: emorag chat {result.id}"
        )
        emit(as_json, record, "\n".join([summary, *result.warnings]))

    with_engine(work)
