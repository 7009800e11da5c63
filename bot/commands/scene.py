"""Opening a scene and speaking in it."""

import time

from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.bot.messages import Incoming
from emorag.bot.venue import NOTE
from emorag.core.cast.macros import expand
from emorag.core.conversation.line import Line
from emorag.core.errors import InputError
from emorag.core.storage import lines

MAX_NOTE_CHARACTERS = 1000


async def _greeting(call: Call, number: int) -> str:
    """The first character's. It becomes the scene's opening line, if the scene has none yet."""
    cast = await call.venue.cast()
    host, greetings = cast[0], cast[0].profile.greetings or ("",)
    if not 1 <= number <= len(greetings):
        raise InputError(f"Choose a greeting from 1 to {len(greetings)}.")
    text = expand(greetings[number - 1], host.profile.called, await call.player_name())
    if text:
        line = Line(host.name, text, call.sender.id, time.time(), host.key, turn=call.invocation.id)
        async with call.engine.database.transaction() as tx:
            so_far = await lines.recent(tx, call.place, host.key, limit=2)
            if all(each.character_key and each.answers is None for each in so_far):
                await lines.remove(tx, [each.id for each in so_far if each.id])
                await lines.add(tx, call.place, line, [each.key for each in cast])
    return f"**{plain(host.name)}:** {text}" if text and cast[1:] else text


async def start(call: Call, greeting: str = "") -> None:
    # Telegram's deep links put their own word after /start.
    number = int(greeting) if greeting.isdecimal() and len(greeting) < 6 else 1
    await call.reply(await _greeting(call, number) or "The scene is open. See /help.")


async def say(call: Call, text: str) -> None:
    await call.host.receive(Incoming(call.invocation.id, call.place, call.sender, text, True))
    if call.invocation.unseen:
        await call.reply(f"**{plain(await call.player_name())}:** {text}")


async def reset(call: Call) -> None:
    async with call.engine.database.transaction() as tx:
        await lines.start_scene(tx, call.place.conversation)
    await call.reply("A new scene begins. Memories are kept.", "", await _greeting(call, 1))


async def scene(call: Call, note: str = "") -> None:
    if note:
        await call.require_admin()
        await call.vet(note, MAX_NOTE_CHARACTERS)
        await call.venue.choose(NOTE, None if note == "-" else note, author=call.sender.id)
        await call.audit("changed a scene note")
    else:
        note = call.venue.chosen.get(NOTE, "-")
    names = ", ".join(character.name for character in await call.venue.cast())
    await call.reply(f"Present: {plain(names)}.", "No scene note." if note == "-" else plain(note))


COMMANDS = (
    Command(
        CommandSpec(
            "start",
            "Meet the character",
            (Option("greeting", "Which greeting, by number"),),
            public=True,
        ),
        start,
    ),
    Command(
        CommandSpec(
            "say",
            "Speak to the character, even where the bot cannot read messages",
            (Option("text", "What you say or do", required=True),),
            public=True,
        ),
        say,
        speaks=True,
    ),
    Command(CommandSpec("reset", "Start a new scene; memories are kept", public=True), reset),
    Command(
        CommandSpec(
            "scene",
            "Show who is present, or set a note that every reply here follows",
            (Option("note", "The setting or situation, or - to clear it"),),
        ),
        scene,
        who="admins set",
    ),
)
