"""Choosing how memories are ranked."""

from emorag.bot.commands.arguments import WHERE, is_wide, reach
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.core.actions.admin import settings
from emorag.core.actions.admin.settings import DEFAULT
from emorag.core.memory.ranking.strategies import STRATEGIES
from emorag.core.text.language import Text


@command(
    "strategy",
    Text("Show or switch how memories are ranked"),
    Option("name", Text("The strategy"), choices=(*(s.name for s in STRATEGIES), DEFAULT)),
    WHERE,
    who=Text("admins switch"),
)
async def strategy(call: Call, name: str = "", where: str = "channel") -> None:
    if name:
        chosen = await settings.set_strategy(call.engine, call.caller, name, is_wide(where))
        await call.reply(f"The strategy {reach(call, where)} is now **{chosen or 'the default'}**.")
        return
    here = await settings.current(call.engine, call.caller)
    await call.reply(
        f"The strategy here is **{here.strategy}**.",
        *(f"• `{s.name}` or `{s.alias}`: {s.trade_off}" for s in STRATEGIES),
    )
