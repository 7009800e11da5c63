"""Who may use the bot, and how often."""

from aiolimiter import AsyncLimiter
from cachetools import TTLCache

from emorag.bot.messages import Incoming
from emorag.bot.settings import EVERYONE, Settings
from emorag.core.memory.scope import Person, Place
from emorag.core.storage import members, preferences
from emorag.core.storage.database import Database

ALLOWED, OPTED_OUT = "allowed", "opted_out"
TERMINAL = "terminal"
_PEOPLE_TRACKED = 100_000
_DAY = 24 * 3600
# Most commands, edits and overheard lines cost no model call, so this need only stop a flood.
_CHEAP_PER_MINUTE = 60
_BLOCKED = "An admin has blocked you from using the bot here."
_NOT_HEARD = "You have opted out, so I do not read your messages. To play again: /privacy opt-in"


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._buckets: TTLCache[str, AsyncLimiter] = TTLCache(_PEOPLE_TRACKED, 120)

    async def take(self, person: Person) -> bool:
        if not self.per_minute or person.id.startswith(f"{TERMINAL}:"):
            return True
        bucket = self._buckets.get(person.id) or AsyncLimiter(self.per_minute, 60)
        self._buckets[person.id] = bucket
        if not bucket.has_capacity():
            return False
        await bucket.acquire()
        return True


class Access:
    """An objection is None to go ahead, or else the words to refuse with: empty if said lately."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        rate = settings.user_rate_limit
        self._rates = {
            True: RateLimit(rate),
            False: RateLimit(rate and max(rate, _CHEAP_PER_MINUTE)),
        }
        self._said_today: TTLCache[tuple[str, str], bool] = TTLCache(_PEOPLE_TRACKED, _DAY)
        self._said_just_now: TTLCache[tuple[str, str], bool] = TTLCache(_PEOPLE_TRACKED, 60)

    def is_owner(self, person: Person) -> bool:
        """Whoever has the terminal has the database too."""
        return person.id in self._settings.owners or person.id.startswith(f"{TERMINAL}:")

    def lists(self, key: str) -> bool:
        return key in self._settings.allow

    async def admits(self, place: Place, person: Person) -> bool:
        keys = (person.id, *place.chain)
        if self.is_owner(person) or any(map(self.lists, (EVERYONE, *keys))):
            return True
        return ALLOWED in await preferences.resolve(self._database, keys)

    async def objection(self, place: Place, person: Person, costly: bool) -> str | None:
        """To a message. A lasting one is said once a day, so that it cannot fill a chat."""
        lasting = await self._standing(place, person) or await self._opted_out(person)
        if lasting:
            return (
                self.once(f"{place.community} {person.id}", lasting, daily=True) if costly else ""
            )
        return await self._pace(person, costly)

    async def command_objection(
        self, place: Place, person: Person, name: str, costly: bool
    ) -> str | None:
        if (too_fast := await self._pace(person, costly)) is not None:
            return too_fast
        # Anyone may see to their own data, even where they are no longer let in.
        if name == "privacy":
            return None
        if lasting := await self._standing(place, person):
            self.once(f"{place.community} {person.id}", lasting, daily=True)
            return lasting
        return await self._opted_out(person) if name in ("remember", "persona", "start") else None

    async def may_edit(self, message: Incoming) -> bool:
        return await self.objection(message.place, message.sender, costly=False) is None

    def once(self, to: str, words: str, daily: bool = False) -> str:
        said = self._said_today if daily else self._said_just_now
        if (to, words) in said:
            return ""
        said[to, words] = True
        return words

    async def _standing(self, place: Place, person: Person) -> str | None:
        if not await self.admits(place, person):
            ids = f"your id `{person.id}`"
            if not place.private:
                ids = f"this chat's id `{place.community}` (or {ids})"
            return f"This bot is private. To be let in, give its owner {ids}."
        if place.private or self.is_owner(person):
            return None
        known = await members.among(self._database, place.community, [person.id])
        return _BLOCKED if known and known[person.id]["blocked"] else None

    async def _opted_out(self, person: Person) -> str | None:
        chosen = await preferences.resolve(self._database, [person.id])
        return _NOT_HEARD if OPTED_OUT in chosen else None

    async def _pace(self, person: Person, costly: bool) -> str | None:
        rate = self._rates[costly]
        if await rate.take(person):
            return None
        return self.once(person.id, f"Slow down a little: the limit is {rate.per_minute} a minute.")
