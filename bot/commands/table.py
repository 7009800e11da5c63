"""Every command, for every platform."""

from dataclasses import replace

from emorag.bot.commands import manual
from emorag.bot.commands.account import privacy, web
from emorag.bot.commands.admin import access, channel, clock, community, spending
from emorag.bot.commands.arguments import bind
from emorag.bot.commands.cast import characters, editing, files
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.memory import memories, mood, negotiation, notes, strategy, why
from emorag.bot.commands.play import dice, draw, persona, retry, scene, story
from emorag.bot.commands.reports import personality, schedule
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
        *memories.COMMANDS,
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
