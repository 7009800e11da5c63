"""`emorag import`, `export`, `characters` and `remove`."""

import asyncio
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import (
    DEFAULT_USER,
    CharacterId,
    Community,
    Json,
    User,
    emit,
    find_character,
    in_own_chats,
    operator,
    operator_over,
    progress_bars,
    with_engine,
)
from emorag.bot.words.markup import printable
from emorag.core.errors import InputError

if TYPE_CHECKING:
    from emorag.core.engine import Engine

app = typer.Typer()


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A file or folder; the format is recognised.")],
    new_id: Annotated[
        str | None,
        typer.Option("--id", help="The new character's id, or that of the one to replace."),
    ] = None,
    into: Annotated[str | None, typer.Option(metavar="ID", help="Add to this character.")] = None,
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose lines or passages to keep.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back what this file added or replaced.")
    ] = False,
    community: Community = None,
    user: User = DEFAULT_USER,
    as_json: Json = False,
) -> None:
    """Import a new character, or more canon, lore or faces for one.

    With --community, it stays there. Without, only the terminal chat of --user recalls a chat.
    """
    from emorag.bot.words.import_report import Controls, import_summary
    from emorag.core.actions.cast import files
    from emorag.core.importing.formats.recognise import read_path

    def controls_for(id: str) -> Controls:
        return Controls(replace=f"--id {id}", undo=f"--id {id} --undo", community="--community ID")

    async def work(engine: "Engine") -> None:
        if new_id and into:
            raise InputError("Give --id for a new character or --into for one you have, not both.")
        caller = operator(community, user) if community else in_own_chats(user)
        material = await asyncio.to_thread(read_path, path, speaker)
        wanted = files.Wanted(
            new_id, into, everywhere=not community, community_wide=bool(community)
        )
        if not dry_run:
            await files.install_needed(engine, caller, material, wanted)
        planner = files.plan_revert if undo else files.plan_import
        plan = await planner(engine, caller, material, wanted)
        result = plan.outcome
        if not dry_run:
            with progress_bars() as bar:
                steps, ratings = bar("Importing"), bar("Rating emotions")
                result = await files.apply(engine, caller, plan, steps, ratings)
        record = asdict(result) | {"format": str(result.format or "")}
        for name in ("kept", "unused", "changed", "warnings"):
            record[name] = list(map(str, record[name]))
        del record["added_ids"]
        emit(as_json, record, "\n".join(import_summary(result, controls_for)))

    with_engine(work, any_embedder=dry_run)


@app.command("characters")
def list_(community: Community = None, user: User = DEFAULT_USER, as_json: Json = False) -> None:
    """List the characters, with the ids that other commands take."""
    from emorag.core.actions.cast import characters

    async def work(engine: "Engine") -> None:
        caller = operator(community) if community else in_own_chats(user)
        found = await characters.catalogue(engine, caller)
        width = max(len(each.id) for each in found)
        for each in found:
            marks = " (narrator)" * each.narrator + " (bundled)" * each.bundled
            emit(as_json, asdict(each), f"{each.id:{width}}  {each.name}{marks}")

    with_engine(work, any_embedder=True)


@app.command()
def remove(
    character_id: CharacterId,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask first. Only a terminal is asked.")
    ] = False,
    community: Community = None,
    user: User = DEFAULT_USER,
    as_json: Json = False,
) -> None:
    """Remove an imported character, with all that it remembers."""
    from emorag.core.actions.cast import characters

    async def work(engine: "Engine") -> None:
        caller = await operator_over(engine, character_id, community, user)
        found = await characters.deletable(engine, caller, character_id)
        only_edits = community and found.shared_canon
        what = f"this community's edits to {found.name}" if only_edits else found.name
        if not yes and sys.stdin.isatty():
            typer.confirm(printable(f"Remove {what} for good?"), abort=True, err=True)
        await characters.delete(engine, caller, found.id)
        emit(as_json, {"id": found.id, "name": found.name}, f"Removed {what} ({found.id}).")

    with_engine(work, any_embedder=True)


@app.command()
def export(
    character_id: CharacterId,
    file: Annotated[
        Path, typer.Argument(help="Ends in .png, .json or .charx, or .zip for a sprite pack.")
    ],
    community: Community = None,
    user: User = DEFAULT_USER,
    as_json: Json = False,
) -> None:
    """Write a character's card, with its canon and nothing that players said."""
    from emorag.core.actions.cast import files

    async def work(engine: "Engine") -> None:
        caller = await operator_over(engine, character_id, community, user)
        character = await find_character(engine, caller, character_id)
        _, data, found = await files.export(engine, caller, character.id, file.suffix)
        warnings = list(map(str, found))
        try:
            await asyncio.to_thread(file.write_bytes, data)
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from error
        record = {"id": character.id, "file": str(file), "warnings": warnings}
        emit(as_json, record, "\n".join([f"Wrote {file}.", *warnings]))

    with_engine(work)
