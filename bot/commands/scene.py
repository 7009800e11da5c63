"""Opening a scene and speaking in it."""

import time

from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.bot.messages import Incoming
from emorag.core.cast.macros import expand
from emorag.core.conversation.line import Line
from emorag.core.errors import InputError
from emorag.core.storage import lines
from emorag.core.text import tidy_name


async def start(call: Call, greeting: str = "") -> None:
    character = await call.venue.character()
    profile = character.profile
    # Telegram's deep links put their own word after /start.
    number = int(greeting) if greeting.isdecimal() and len(greeting) < 6 else 1
    greetings = profile.greetings or ("",)
    if not 1 <= number <= len(greetings):
        raise InputError(f"Choose a greeting from 1 to {len(greetings)}.")
    greeting = expand(
        greetings[number - 1], profile.nickname or profile.name, tidy_name(call.sender.name)
    )
    if greeting:
        line = Line(character.name, greeting, call.sender.id, time.time(), character.key)
        async with call.engine.database.transaction() as tx:
            if not await lines.recent(tx, call.place, character.key, limit=1):
                await lines.add(tx, call.place, line, [character.key])
    await call.reply(greeting or f"{plain(character.name)} is listening. See /help.")


async def say(call: Call, text: str) -> None:
    await call.host.receive(Incoming(call.invocation.id, call.place, call.sender, text, True))
    if call.invocation.unseen:
        await call.reply(f"**{plain(tidy_name(call.sender.name))}:** {text}")


async def reset(call: Call) -> None:
    async with call.engine.database.transaction() as tx:
        await lines.start_scene(tx, call.place.conversation)
    await call.reply("A new scene begins. Memories are kept.")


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
)
