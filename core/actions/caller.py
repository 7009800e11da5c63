"""Who is asking, and the checks that every action starts with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from emorag.core.cast.character import EVERYWHERE
from emorag.core.defaults import EVERYONE
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError, InputError
from emorag.core.places.audiences import located
from emorag.core.places.place import TERMINAL, Person, Place
from emorag.core.storage.database import Transaction
from emorag.core.storage.people import members, preferences

ALLOWED, OPTED_OUT = "allowed", preferences.OPTED_OUT
SHARED = Place(f"{TERMINAL}:", EVERYWHERE, private=True)
"""Where the operator works on the characters that every community shares, and on their canon."""

Also: TypeAlias = Callable[[Transaction], Awaitable[None]]
"""A front end's own writes, made in an action's transaction. If it raises, nothing is stored."""


async def _never(*_: str) -> bool:
    return False


@dataclass(frozen=True)
class Caller:
    person: Person
    place: Place
    roles: frozenset[str] = frozenset()
    is_platform_admin: Callable[[], Awaitable[bool]] = _never
    """Asks the platform whether the person manages this server or group."""
    is_other_admin: Callable[[str], Awaitable[bool]] = _never
    """Asks the same of someone else, by their id."""
    has_owner_login: bool = False
    """Whether they came in with a link that the operator made for the owner."""
    is_confirmed: bool = True
    """False if the platform would not say whether they are still in this community."""
    overheard: bool = False
    """Whether others in the chat will see the answer."""


def is_owner(engine: Engine, caller: Caller) -> bool:
    person = caller.person
    return person.id in engine.owners or person.is_operator or caller.has_owner_login


async def is_let_in(engine: Engine, caller: Caller) -> bool:
    keys = (caller.person.id, *caller.place.chain)
    if is_owner(engine, caller) or caller.person.is_terminal_user:
        return True
    if not engine.defaults.allow.isdisjoint((EVERYONE, *keys)):
        return True
    return ALLOWED in await preferences.resolve(engine.database, keys)


async def is_admin(engine: Engine, caller: Caller) -> bool:
    """Owners, managers and the platform's admins. In a private chat, the person is its admin."""
    if is_owner(engine, caller) or caller.place.private:
        return True
    if not caller.is_confirmed:
        return False
    keys = [caller.person.id, *caller.roles]
    known = await members.among(engine.database, caller.place.community, keys)
    return any(row["manager"] for row in known.values()) or await caller.is_platform_admin()


async def require_member(engine: Engine, caller: Caller) -> None:
    """Refuses someone who is not let in, or who is blocked here and is no platform admin."""
    person, place = caller.person, caller.place
    if not await is_let_in(engine, caller):
        ids = f"your id `{person.id}`"
        if not place.private:
            ids = f"this chat's id `{place.community}` (or {ids})"
        raise ForbiddenError(f"This bot is private. To be let in, give its owner {ids}.")
    if place.private or is_owner(engine, caller):
        return
    known = await members.among(engine.database, place.community, [person.id])
    if known and known[person.id]["blocked"] and not await caller.is_platform_admin():
        raise ForbiddenError("An admin has blocked you from using the bot here.")


async def require_player(engine: Engine, caller: Caller) -> None:
    """For actions that store the person's words. It also refuses someone who has opted out."""
    await require_member(engine, caller)
    if OPTED_OUT in await preferences.resolve(engine.database, [caller.person.id]):
        raise ForbiddenError(
            "You have opted out, so I do not read your messages. To play again: /privacy opt-in"
        )


async def require_admin(
    engine: Engine, caller: Caller, refusal: str = "Only an admin of this community can do that."
) -> None:
    await require_member(engine, caller)
    if not await is_admin(engine, caller):
        raise ForbiddenError(refusal)


def require_owner(engine: Engine, caller: Caller) -> None:
    if not is_owner(engine, caller):
        raise ForbiddenError("Only the bot's owner can do that.")


async def visible_scopes(engine: Engine, caller: Caller) -> tuple[str, ...]:
    return (await located(engine.database, caller.place)).visible_scopes


def check_size(text: str, most_characters: int) -> None:
    if len(text) > most_characters:
        raise InputError(f"That is over {most_characters:,} characters. Make it shorter.")


async def check_text(engine: Engine, text: str, most_characters: int) -> None:
    """Limits and moderates a person's text before it can reach a prompt."""
    check_size(text, most_characters)
    await engine.moderate([text])
