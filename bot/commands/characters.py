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
_ACTIONS = ("list", "show", "switch")


async def character(call: Call, action: str = "", name: str = "", where: str = "channel") -> None:
    action = chosen(action or ("switch" if name else "list"), _ACTIONS)
    if action == "list":
        await _list(call)
    elif action == "show":
        await _show(call, name)
    else:
        await _switch(call, name, where)


async def character_or_current(call: Call, name: str) -> Character:
    cast = call.engine.cast
    return await (cast.named(call.place.community, name) if name else call.venue.character())


async def _list(call: Call) -> None:
    current = await call.venue.character()
    await call.reply(
        *(
            f"• `{listing.id}` {plain(listing.name)}" + (" (here now)" * (listing.id == current.id))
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


async def _switch(call: Call, name: str, where: str) -> None:
    await call.require_admin()
    if not name:
        raise InputError("Say which one: /character switch holmes. See /character list.")
    new = await call.engine.cast.named(call.place.community, name)
    reach = await choose(call, CHARACTER, new.id, where)
    await call.reply(f"**{plain(new.name)}** now plays {reach}. Use /start for a greeting.")


async def character_names(venue: Venue) -> list[tuple[str, str]]:
    listings = await venue.engine.cast.listings(venue.place.community)
    return [(listing.id, listing.name) for listing in listings]


COMMANDS = (
    Command(
        CommandSpec(
            "character",
            "List, show or switch characters",
            (
                Option("action", "What to do", choices=_ACTIONS),
                NAME,
                WHERE,
            ),
        ),
        character,
        who="admins switch",
        suggestions={"name": character_names},
    ),
)
