"""Tokens spent today, and the limits on them."""

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.core.actions.admin import settings
from emorag.core.text.language import Text


def _of(spent: int, limit: int) -> str:
    return f"{spent:,} of {limit:,}" if limit else f"{spent:,}"


@command("usage", Text("Show today's tokens and budgets"))
async def usage(call: Call) -> None:
    spent, limits = await settings.spending(call.engine, call.caller)
    overall = limits.person_everywhere
    await call.reply(
        "Tokens today (UTC):",
        f"You, here: {_of(spent.person_here, limits.person_here)}"
        + (f"; everywhere: {_of(spent.person_everywhere, overall)}" if overall else ""),
        f"This community: {_of(spent.community, limits.community)}, "
        f"with {spent.background:,} for background work",
    )


@command(
    "budget",
    Text("Set a daily token budget, within the owner's"),
    Option("per", Text("Whose"), required=True, choices=tuple(settings.BUDGETS)),
    Option("tokens", Text("Tokens a day; 0 for none"), required=True),
    who=Text("admins"),
)
async def budget(call: Call, per: str, tokens: str) -> None:
    await settings.set_budget(call.engine, call.caller, per, settings.read_budget(tokens))
    await usage.handler(call)
