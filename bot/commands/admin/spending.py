"""Tokens spent today, and the limits on them."""

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.core.actions.admin import settings, spending
from emorag.core.places.settings import BUDGETS
from emorag.core.text.language import Text, say
from emorag.core.text.words import one_of


def _of(spent: int, limit: int) -> str:
    if limit:
        return say("{spent:,} of {limit:,}", spent=spent, limit=limit)
    return say("{number:,}", number=spent)


@command("usage", Text("Show today's tokens and budgets"))
async def usage(call: Call) -> None:
    spent, limits = await spending.today(call.engine, call.caller)
    here = _of(spent.person_here, limits.person_here)
    everywhere = _of(spent.person_everywhere, limits.person_everywhere)
    await call.reply(
        say("Tokens today (UTC):"),
        say("You, here: {here}; everywhere: {everywhere}", here=here, everywhere=everywhere)
        if limits.person_everywhere
        else say("You, here: {here}", here=here),
        say(
            "This community: {tokens}, with {background:,} for background work",
            tokens=_of(spent.community, limits.community),
            background=spent.background,
        ),
    )


@command(
    "budget",
    Text("Set a daily token budget, within the owner's"),
    Option("per", Text("Whose"), required=True, choices=tuple(BUDGETS)),
    Option("tokens", Text("Tokens a day; 0 for none"), required=True),
    who=Text("admins"),
)
async def budget(call: Call, per: str, tokens: str) -> None:
    await settings.choose(call.engine, call.caller, BUDGETS[one_of(per, BUDGETS)], tokens)
    await usage.handler(call)
