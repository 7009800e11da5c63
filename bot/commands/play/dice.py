"""Dice."""

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.play import dice as actions
from emorag.core.text.language import Text


@command(
    "roll",
    Text("Roll dice for all to see, the characters too"),
    Option("dice", Text("Such as 2d6+3, and then what it is for. Default: d20")),
    public=True,
)
async def roll(call: Call, dice: str = "") -> None:
    name, thrown = await actions.roll(call.engine, call.caller, dice)
    purpose = f" ({' '.join(thrown.purpose.split())})" if thrown.purpose else ""
    rolled = plain(f"{name} rolls {thrown.formula}{purpose}: {thrown.workings}")
    await call.reply(f"🎲 {rolled} = **{thrown.total}**")
