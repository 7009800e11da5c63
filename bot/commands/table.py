"""Every command, for every platform."""

from dataclasses import replace

from emorag.bot.commands import (
    access,
    channel,
    characters,
    clock,
    community,
    dice,
    draw,
    editing,
    files,
    manual,
    memory,
    mood,
    negotiation,
    notes,
    persona,
    personality,
    privacy,
    retry,
    scene,
    schedule,
    spending,
    story,
    strategy,
    web,
    why,
)
from emorag.bot.commands.arguments import bind
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.core.actions.caller import Caller
from emorag.core.engine import Engine


async def _help(call: Call, name: str = "") -> None:
    await manual.show(call, COMMANDS, name)


async def _topics(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    return [(name, "") for name in (*manual.LISTS, *COMMANDS)]


_HELP = CommandSpec(
    "help",
    "Show how to play, or explain one command",
    (Option("name", "A command, or admin, or all", autocomplete=True),),
)
COMMANDS: dict[str, Command] = {
    command.spec.name: command
    for command in (
        Command(_HELP, _help, suggestions={"name": _topics}),
        *scene.COMMANDS,
        *retry.COMMANDS,
        *dice.COMMANDS,
        *draw.COMMANDS,
        *persona.COMMANDS,
        *memory.COMMANDS,
        *notes.COMMANDS,
        *why.COMMANDS,
        *strategy.COMMANDS,
        *mood.COMMANDS,
        *privacy.COMMANDS,
        *web.COMMANDS,
        *characters.COMMANDS,
        *editing.COMMANDS,
        *files.COMMANDS,
        *story.COMMANDS,
        *channel.COMMANDS,
        *clock.COMMANDS,
        *personality.COMMANDS,
        *schedule.COMMANDS,
        *negotiation.COMMANDS,
        *spending.COMMANDS,
        *community.COMMANDS,
        *access.COMMANDS,
    )
}


async def dispatch(call: Call) -> None:
    command = COMMANDS.get(call.invocation.name)
    if command is None:
        raise manual.unknown(call.invocation.name, COMMANDS)
    call = replace(call, public=command.spec.public)
    await command.handler(call, **bind(command.spec, call.invocation.arguments))
