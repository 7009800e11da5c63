"""`emorag import` and `emorag export`."""

import asyncio
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.maintain import rate_with_model
from emorag.bot.cli.shell import (
    CharacterId,
    Community,
    Json,
    User,
    community_place,
    emit,
    find_character,
    progress_bar,
    terminal_person,
    with_engine,
)
from emorag.core.errors import InputError
from emorag.core.memory.scope import Place

if TYPE_CHECKING:
    from emorag.bot.engine import Engine

app = typer.Typer()


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A file or folder; the format is recognised.")],
    new_id: Annotated[str | None, typer.Option("--id", help="The new character's id.")] = None,
    into: Annotated[str | None, typer.Option(metavar="ID", help="Add to this character.")] = None,
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose lines or passages to keep.")
    ] = None,
    community: Community = None,
    user: User = "Player",
    as_json: Json = False,
) -> None:
    """Import a new character, or more canon for one.

    A chat log goes to the terminal chat of --user, or to --community.
    """
    from emorag.core.cast.bundled import install_bundled
    from emorag.core.cast.character import EVERYWHERE
    from emorag.core.cast.formats.recognise import read_path
    from emorag.core.cast.importer import Destination

    async def work(engine: "Engine") -> None:
        if new_id and into:
            raise InputError("Give --id for a new character or --into for one you have, not both.")
        person = terminal_person(user)
        place = community_place(community) or Place(person.id, person.id, private=True)
        material = await asyncio.to_thread(read_path, path, speaker)
        if into:
            await find_character(engine, into, community)
        else:
            taken = None if material.played else [(new_id or material.suggested_id).lower()]
            await install_bundled(engine.database, engine.importer, only=taken)
        to = Destination(new_id, into, community or EVERYWHERE, place, person.id)
        with progress_bar("Importing") as progress:
            result = await engine.importer.store(material, to, progress)
        await rate_with_model(engine, result.added_ids)
        record = asdict(result)
        record["added"] = len(record.pop("added_ids"))
        emit(as_json, record, "\n".join(result.in_words()))

    with_engine(work)


@app.command()
def export(
    character_id: CharacterId,
    file: Annotated[Path, typer.Argument(help="Ends in .png, .json or .charx.")],
    community: Community = None,
    as_json: Json = False,
) -> None:
    """Write a character's card, with its canon and nothing that players said."""
    from emorag.core.cast.exporter import export_card

    async def work(engine: "Engine") -> None:
        character = await find_character(engine, character_id, community)
        data, warnings = await export_card(engine.database, character, file.suffix)
        try:
            await asyncio.to_thread(file.write_bytes, data)
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from error
        record = {"id": character.id, "file": str(file), "warnings": warnings}
        emit(as_json, record, "\n".join([f"Wrote {file}.", *warnings]))

    with_engine(work)
