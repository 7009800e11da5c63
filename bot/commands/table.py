"""Every command, for every platform."""

from emorag.bot.commands import (
    access,
    characters,
    editing,
    files,
    mood,
    negotiation,
    personality,
    recall,
    scene,
    schedule,
)
from emorag.bot.commands.arguments import bind
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec
from emorag.bot.markup import plain
from emorag.core.errors import InputError


async def _help(call: Call) -> None:
    character = await call.venue.character()
    await call.reply(
        f"To talk to **{plain(character.name)}**, send a direct message, mention me, "
        "reply to me or use the name.",
        "",
        *(
            f"{plain(command.spec.usage)}: {command.spec.summary}"
            + ("" if command.who == "anyone" else f" ({command.who})")
            for command in COMMANDS.values()
        ),
    )


COMMANDS: dict[str, Command] = {
    command.spec.name: command
    for command in (
        Command(CommandSpec("help", "List the commands"), _help),
        *scene.COMMANDS,
        *characters.COMMANDS,
        *editing.COMMANDS,
        *files.COMMANDS,
        *recall.COMMANDS,
        *mood.COMMANDS,
        *negotiation.COMMANDS,
        *personality.COMMANDS,
        *schedule.COMMANDS,
        *access.COMMANDS,
    )
}


async def dispatch(call: Call) -> None:
    command = COMMANDS.get(call.invocation.name)
    if command is None:
        raise InputError(f"There is no /{call.invocation.name[:32]}. See /help.")
    await command.handler(call, **bind(command.spec, call.invocation.arguments))
