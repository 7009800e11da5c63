"""Bringing characters in and out as files."""

import asyncio
from contextlib import suppress

from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.characters import NAME, character_names, character_or_current
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.bot.messages import File
from emorag.core.cast.exporter import export_card
from emorag.core.cast.formats.recognise import read_upload
from emorag.core.cast.importer import Destination, Imported
from emorag.core.cast.material import Material
from emorag.core.errors import InputError, PlatformError
from emorag.core.text import excerpt

# The most that Telegram hands to a bot, and the most that Discord takes from one.
MAX_UPLOAD_BYTES, MAX_EXPORT_BYTES = 20 * 2**20, 10 * 2**20
# About ten minutes of a small server's time. The command line has no such limit.
MAX_UPLOAD_CHARACTERS = 5_000_000
_PROGRESS_SECONDS = 20
_FORMATS = ("png", "json", "charx")


async def import_(call: Call, into: str = "", speaker: str = "", id: str = "") -> None:
    await call.require_admin()
    material = await _read(call, speaker or None)
    if material.lorebook and not (into or id):
        into = (await call.venue.character()).id
    place = call.place
    to = Destination(id or None, into or None, place.community, place, call.sender.id)
    result = await _store_with_progress(call, material, to)
    await call.audit(f"imported into {result.id}")
    await call.reply(
        *(plain(excerpt(line, 700)) for line in result.in_words()[:12]),
        f"Play with: /character switch {plain(result.id)}",
    )


async def _read(call: Call, speaker: str | None) -> Material:
    attachment = call.invocation.attachment
    if attachment is None:
        raise InputError(
            "Attach a file. On Telegram, put /import in its caption or in a reply to it; "
            "in the terminal, use emorag import."
        )
    if attachment.size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"That is over {MAX_UPLOAD_BYTES >> 20} MiB. The bot's owner can import it."
        )
    data = await attachment.read()
    material = await asyncio.to_thread(read_upload, data, attachment.name, speaker)
    if sum(len(m.text) + len(m.reply or "") for m in material.memories) > MAX_UPLOAD_CHARACTERS:
        raise InputError(f"That is over {MAX_UPLOAD_CHARACTERS:,} characters. Send it in parts.")
    return material


async def _store_with_progress(call: Call, material: Material, to: Destination) -> Imported:
    share, pause = 0.0, _PROGRESS_SECONDS

    def progress(done: int, total: int) -> None:
        nonlocal share
        share = done / total

    storing = asyncio.create_task(call.engine.importer.store(material, to, progress))
    try:
        while not (await asyncio.wait([storing], timeout=pause))[0]:
            pause *= 2
            with suppress(PlatformError):
                await call.reply(f"Importing: {share:.0%}.")
        return storing.result()
    finally:
        storing.cancel()


async def export(call: Call, name: str = "", format: str = "png") -> None:
    await call.require_admin()
    character = await character_or_current(call, name)
    suffix = f".{chosen(format, _FORMATS)}"
    data, warnings = await export_card(call.engine.database, character, suffix)
    if len(data) > MAX_EXPORT_BYTES:
        raise InputError("That card is too large to send here. The bot's owner can export it.")
    await call.audit(f"exported {character.id}")
    card = File(character.id + suffix, data, picture=False)
    await call.reply(f"{plain(character.name)}'s card.", *map(plain, warnings), files=[card])


COMMANDS = (
    Command(
        CommandSpec(
            "import",
            "Import a card, lorebook, chat log, script or book",
            (
                Option("file", "The file", attachment=True),
                Option("into", "Add it to this character", autocomplete=True, named=True),
                Option("speaker", "Whose lines or passages to keep", named=True),
                Option("id", "The new character's id", named=True),
            ),
        ),
        import_,
        who="admins",
        suggestions={"into": character_names},
        slow=True,
    ),
    Command(
        CommandSpec(
            "export",
            "Export a character as a card, without anything that players said",
            (NAME, Option("format", "Default: png", choices=_FORMATS)),
        ),
        export,
        who="admins",
        suggestions={"name": character_names},
        slow=True,
    ),
)
