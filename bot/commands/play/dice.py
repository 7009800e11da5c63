"""Dice."""

from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.words.markup import plain
from emorag.core.actions.play import dice as actions


async def roll(call: Call, dice: str = "") -> None:
    name, thrown = await actions.roll(call.engine, call.caller, dice)
    purpose = f" ({' '.join(thrown.purpose.split())})" if thrown.purpose else ""
    rolled = plain(f"{name} rolls {thrown.formula}{purpose}: {thrown.workings}")
    await call.reply(f"🎲 {rolled} = **{thrown.total}**")


COMMANDS = (
    Command(
        CommandSpec(
            "roll",
            "Roll dice for all to see, the characters too",
            (Option("dice", "Such as 2d6+3, and then what it is for. Default: d20"),),
            public=True,
        ),
        roll,
    ),
)
