"""Dice."""

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.play import dice as actions
from emorag.core.text.language import Text, say


@command(
    "roll",
    Text("Roll dice for all to see, the characters too"),
    Option("dice", Text("Such as 2d6+3, and then what it is for. Default: d20")),
    public=True,
)
async def roll(call: Call, dice: str = "") -> None:
    name, thrown = await actions.roll(call.engine, call.caller, dice)
    dice = (
        f"{thrown.formula} ({' '.join(thrown.purpose.split())})"
        if thrown.purpose
        else thrown.formula
    )
    rolled = plain(
        say("{name} rolls {dice}: {throws}", name=name, dice=dice, throws=thrown.workings)
    )
    await call.reply(f"🎲 {rolled} = **{thrown.total}**")
