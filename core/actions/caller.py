"""Who is asking, and the checks that every action starts with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from emorag.core.cast.character import EVERYWHERE
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError, InputError
from emorag.core.places.place import TERMINAL, Person, Place
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.storage.database import Transaction
from emorag.core.storage.people import preferences
from emorag.core.storage.people.context import Context, located
from emorag.core.text.language import Text

ALLOWED, OPTED_OUT = preferences.ALLOWED, preferences.OPTED_OUT
SHARED = Place(f"{TERMINAL}:", EVERYWHERE, private=True)
"""Where the operator works on the characters that every community shares, and on their canon."""
_ONLY_ADMINS = Text("Only an admin of this community can do that.")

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

    @property
    def whisperer(self) -> str:
        """The person whose whispers the answer may show, if any. No admin reads another's."""
        return "" if self.overheard else self.person.id


def is_owner(engine: Engine, caller: Caller) -> bool:
    person = caller.person
    return person.id in engine.owners or person.is_operator or caller.has_owner_login


async def _here(engine: Engine, caller: Caller) -> PlaceSettings:
    return await engine.settings_at(caller.place, [caller.person.id, *caller.roles])


def refusal(engine: Engine, caller: Caller, context: Context) -> Text | None:
    """The one rule on who is let in. It gives None for those who are."""
    person, place = caller.person, caller.place
    if is_owner(engine, caller) or person.is_terminal_user or context.hosts:
        return None
    if engine.hosts.is_named(context, person.id, *place.chain):
        return None
    if not place.private:
        return Text(
            "This bot is private. To be let in, give its owner this chat's id `{chat}` "
            "(or your id `{person}`).",
            chat=place.community,
            person=person.id,
        )
    if context.host:
        return Text(
            "Your private play has ended, because your community no longer has it, or I cannot "
            "confirm that you can still play there. If it is open, say something to me there. "
            "Otherwise the bot's owner can open it with `/private open`, or let you in with "
            "`/allow {person}`. Your chats are kept, and /privacy exports or erases them.",
            person=person.id,
        )
    return Text(
        "This bot is private, and its DMs, web chat and API keys are not open to you. Its owner "
        "can open them with `/private open` in a server or group where you play, or for you alone "
        "with `/allow {person}`.",
        person=person.id,
    )


async def is_admin(engine: Engine, caller: Caller, here: PlaceSettings | None = None) -> bool:
    """Owners, managers and the platform's admins. In a private chat, the person is its admin."""
    if is_owner(engine, caller) or caller.place.private:
        return True
    if not caller.is_confirmed:
        return False
    context = (here or await _here(engine, caller)).context
    return context.is_manager(caller.person.id, *caller.roles) or await caller.is_platform_admin()


async def require_member(
    engine: Engine, caller: Caller, here: PlaceSettings | None = None
) -> PlaceSettings:
    """Refuses someone who is not let in, or who is blocked here and is no platform admin.

    Like the other checks, it reads who and where unless it is given that, and returns it.
    """
    here, person, place = here or await _here(engine, caller), caller.person, caller.place
    if words := refusal(engine, caller, here.context):
        raise ForbiddenError(words)
    can_be_blocked = not (place.private or is_owner(engine, caller))
    is_blocked = can_be_blocked and here.context.is_blocked(person.id)
    if is_blocked and not await caller.is_platform_admin():
        raise ForbiddenError("An admin has blocked you from using the bot here.")
    return here


async def require_player(
    engine: Engine, caller: Caller, here: PlaceSettings | None = None
) -> PlaceSettings:
    """For actions that store the person's words. It also refuses someone who has opted out."""
    here = await require_member(engine, caller, here)
    if here.context.has_opted_out(caller.person.id):
        raise ForbiddenError(
            "You have opted out, so I do not read your messages. To play again: /privacy opt-in"
        )
    return here


async def require_admin(
    engine: Engine, caller: Caller, words: Text = _ONLY_ADMINS
) -> PlaceSettings:
    here = await require_member(engine, caller)
    if not await is_admin(engine, caller, here):
        raise ForbiddenError(words)
    return here


def require_owner(engine: Engine, caller: Caller) -> None:
    if not is_owner(engine, caller):
        raise ForbiddenError("Only the bot's owner can do that.")


async def visible_scopes(engine: Engine, caller: Caller) -> tuple[str, ...]:
    return (await located(engine.database, caller.place)).visible_scopes


def check_size(text: str, most_characters: int) -> None:
    if len(text) > most_characters:
        raise InputError("That is over {most:,} characters. Make it shorter.", most=most_characters)


async def check_text(engine: Engine, text: str, most_characters: int) -> None:
    """Limits and moderates a person's text before it can reach a prompt."""
    check_size(text, most_characters)
    await engine.moderate([text])
