"""Listing, showing and switching characters."""

from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.commands.where import WHERE, choose
from emorag.bot.markup import plain
from emorag.bot.venue import CHARACTER, Venue
from emorag.core.cast.character import Character
from emorag.core.cast.macros import expand
from emorag.core.errors import InputError
from emorag.core.storage import memories
from emorag.core.text import excerpt

NAME = Option("name", "The character's id or name", autocomplete=True)
_ACTIONS = ("list", "show", "switch", "add", "remove")
MAX_CAST = 6


async def character(call: Call, action: str = "", name: str = "", where: str = "channel") -> None:
    action = chosen(action or ("switch" if name else "list"), _ACTIONS)
    if action == "list":
        await _list(call)
    elif action == "show":
        await _show(call, name)
    else:
        await _recast(call, action, name, where)


async def character_or_current(call: Call, name: str) -> Character:
    return await (call.venue.named(name) if name else call.venue.character())


async def _list(call: Call) -> None:
    present = {each.id for each in await call.venue.cast()}
    await call.reply(
        *(
            f"• `{listing.id}` {plain(listing.name)}" + (" (here now)" * (listing.id in present))
            for listing in await call.engine.cast.listings(call.place.community)
        )
    )


async def _show(call: Call, name: str) -> None:
    shown = await character_or_current(call, name)
    count = await memories.count(call.engine.database, shown.key, call.place.visible_scopes)
    profile = shown.profile
    texts = (profile.description, profile.personality, profile.notes)
    await call.reply(
        f"**{plain(shown.name)}** (`{shown.id}`), {count} memories here, "
        f"{profile.lore_entries} lore entries, {len(profile.greetings)} greetings",
        *(f"\n{plain(excerpt(expand(t, shown.name, 'the player'), 1000))}" for t in texts if t),
    )


async def _recast(call: Call, action: str, name: str, where: str) -> None:
    await call.require_admin()
    if not name:
        raise InputError(f"Say which one: /character {action} holmes. See /character list.")
    named = await call.venue.named(name)
    cast = [] if action == "switch" else [c for c in await call.venue.cast() if c.id != named.id]
    if action != "remove":
        cast.append(named)
    if not 1 <= len(cast) <= MAX_CAST:
        raise InputError(f"A scene has from 1 to {MAX_CAST} characters.")
    reach = await choose(call, CHARACTER, ",".join(each.id for each in cast), where)
    names = plain(", ".join(each.name for each in cast))
    await call.reply(f"Now playing {reach}: **{names}**. Use /start for a greeting.")


async def character_names(venue: Venue) -> list[tuple[str, str]]:
    listings = await venue.engine.cast.listings(venue.place.community)
    return [(listing.id, listing.name) for listing in listings]


COMMANDS = (
    Command(
        CommandSpec(
            "character",
            "List, show or switch characters, or add and remove them in a scene",
            (
                Option("action", "What to do", choices=_ACTIONS),
                NAME,
                WHERE,
            ),
        ),
        character,
        who="admins change",
        suggestions={"name": character_names},
    ),
)
