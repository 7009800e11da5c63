"""Choosing how memories are ranked."""

from emorag.bot.commands.arguments import WHERE, is_wide
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.core.actions.admin import settings
from emorag.core.actions.admin.settings import DEFAULT
from emorag.core.memory.ranking.strategies import STRATEGIES
from emorag.core.text.language import Text, say, say_list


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
        chosen = chosen or say("the default")
        await call.reply(
            say("The strategy in this community is now **{strategy}**.", strategy=chosen)
            if is_wide(where) and not call.place.private
            else say("The strategy here is now **{strategy}**.", strategy=chosen)
        )
        return
    here = await settings.current(call.engine, call.caller)
    await call.reply(
        say("The strategy here is **{strategy}**.", strategy=here.strategy),
        *(
            f"• {say_list([f'`{s.name}`', f'`{s.alias}`'], 'or')}: {s.trade_off}"
            for s in STRATEGIES
        ),
    )
