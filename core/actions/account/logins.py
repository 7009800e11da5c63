"""Getting into the web app: a one-time link is exchanged for a log-in, which can be revoked."""

import time
from dataclasses import replace
from typing import TypeAlias

from emorag.core.actions.caller import Caller, require_member
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError, NotFoundError, NotLoggedInError
from emorag.core.places.place import WEB, Person, Place
from emorag.core.storage.database import Transaction
from emorag.core.storage.people import credentials, preferences
from emorag.core.storage.story.participants import all_communities_of

Credential: TypeAlias = credentials.Credential
LINK, LOGIN, CODE = "link", "login", "owner code"
LINK_MINUTES, LOGIN_DAYS = 10, 30
MOST_OF_A_KIND = 20


async def make_link(engine: Engine, caller: Caller, as_owner: bool = False) -> str:
    """Returns the link's secret. Only the operator can make one `as_owner`.

    Whoever has played anywhere may ask in a DM, since a log-in gives no rights by itself.
    """
    if not (caller.place.private and await all_communities_of(engine.database, caller.person.id)):
        await require_member(engine, caller)
    if caller.person.is_chat:
        raise ForbiddenError("You are writing anonymously. Message me directly for a link.")
    if as_owner and not caller.person.is_operator:
        raise ForbiddenError("Only the command line can make a link for the owner.")
    link = Credential(LINK, caller.person, as_owner, caller.place.community)
    async with engine.database.transaction() as tx:
        return await _add(tx, replace(link, expires_at=time.time() + LINK_MINUTES * 60))


async def redeem(engine: Engine, link_secret: str, browser: str) -> tuple[str, Credential]:
    """Spends the link, and returns the new log-in with its secret."""
    async with engine.database.transaction() as tx:
        if (link := await credentials.spend(tx, LINK, link_secret)) is None:
            raise NotLoggedInError(
                "This link has been used, or is over {minutes} minutes old. "
                "Ask for a new one with /web in chat, or with `emorag login`.",
                minutes=LINK_MINUTES,
            )
        until = time.time() + LOGIN_DAYS * 86400
        login = replace(link, kind=LOGIN, label=browser, expires_at=until)
        return await _add(tx, login), login


async def logged_in(engine: Engine, secret: str) -> Credential:
    if (login := await credentials.find(engine.database, LOGIN, secret)) is None:
        raise NotLoggedInError("You are not logged in.")
    if not (person := login.person).is_terminal_user:
        return login
    # They have no platform to give them a name.
    chosen = await preferences.resolve(engine.database, [person.id])
    name = chosen.get(preferences.OWN_NAME, person.name)
    return replace(login, person=replace(person, name=name))


def caller_of(held: Credential) -> Caller:
    """The holder in their own private place, which shares its memory with their DMs."""
    return Caller(held.person, own_place(held.person), has_owner_login=held.is_owner)


def own_place(person: Person) -> Place:
    return Place(f"{WEB}:{person.id}", person.id, private=True)


async def own(engine: Engine, caller: Caller) -> list[Credential]:
    return await credentials.of_kind(engine.database, LOGIN, caller.person.id)


async def revoke(engine: Engine, caller: Caller, number: int) -> None:
    if not (found := [each for each in await own(engine, caller) if each.id == number]):
        raise NotFoundError("You have no log-in with the number {number}.", number=number)
    async with engine.database.transaction() as tx:
        await credentials.remove(tx, found)


async def log_out_everywhere(engine: Engine, caller: Caller) -> int:
    """Unused links and codes go too. Returns how many log-ins there were."""
    async with engine.database.transaction() as tx:
        held = await credentials.held_by(tx, caller.person.id)
        await credentials.remove(tx, [each for each in held if each.kind in (LINK, LOGIN, CODE)])
    return sum(each.kind == LOGIN for each in held)


async def _add(tx: Transaction, new: Credential) -> str:
    """The oldest makes way, so that nobody can fill the table."""
    alike = await credentials.of_kind(tx, new.kind, new.person.id)
    await credentials.remove(tx, alike[MOST_OF_A_KIND - 1 :])
    return await credentials.add(tx, new)
