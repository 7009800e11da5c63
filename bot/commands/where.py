"""The option that says how far an admin's choice reaches."""

from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.command import Call
from emorag.bot.commands.spec import Option

WHERE = Option("where", "This channel (default) or all", choices=("channel", "community"))


async def choose(call: Call, name: str, value: str | None, where: str, shown: str = "") -> str:
    """Store an admin's choice, and return words for where it applies."""
    community_wide = chosen(where, WHERE.choices) == "community"
    await call.venue.choose(name, value, community_wide)
    await call.audit(f"{name}: {shown or value or 'default'}, for the {where}")
    return "in this community" if community_wide and not call.place.private else "here"
