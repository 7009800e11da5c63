"""Tokens spent today, and the limits on them."""

import re

from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.commands.where import choose
from emorag.core.community.budget import COMMUNITY_BUDGET, PERSON_BUDGET
from emorag.core.errors import InputError
from emorag.core.storage import usage as spending

_BUDGETS = {"person": PERSON_BUDGET, "community": COMMUNITY_BUDGET}


def _of(spent: int, limit: int) -> str:
    return f"{spent:,} of {limit:,}" if limit else f"{spent:,}"


async def usage(call: Call) -> None:
    community = call.place.community
    spent = await spending.today(call.engine.database, community, call.sender.id)
    limits = await call.engine.ledger.limits(community)
    overall = limits.person_everywhere
    await call.reply(
        "Tokens today (UTC):",
        f"You, here: {_of(spent.person_here, limits.person_here)}"
        + (f"; everywhere: {_of(spent.person_everywhere, overall)}" if overall else ""),
        f"This community: {_of(spent.community, limits.community)}, "
        f"with {spent.background:,} for background work",
    )


async def budget(call: Call, per: str, tokens: str) -> None:
    await call.require_admin()
    digits = re.sub(r"[,_ ]", "", tokens)
    if not re.fullmatch(r"[0-9]{1,12}", digits):
        raise InputError("Give a whole number of tokens a day, or 0 for no limit of your own.")
    await choose(call, _BUDGETS[chosen(per, tuple(_BUDGETS))], str(int(digits)), "community")
    await usage(call)


COMMANDS = (
    Command(CommandSpec("usage", "Show today's tokens and budgets"), usage),
    Command(
        CommandSpec(
            "budget",
            "Set a daily token budget, within the owner's",
            (
                Option("per", "Whose", required=True, choices=tuple(_BUDGETS)),
                Option("tokens", "Tokens a day; 0 for none", required=True),
            ),
        ),
        budget,
        who="admins",
    ),
)
