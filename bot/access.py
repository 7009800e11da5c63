"""Who may use the bot, and how often."""

from aiolimiter import AsyncLimiter
from cachetools import TTLCache

from emorag.bot.settings import EVERYONE, Settings
from emorag.core.memory.scope import Person, Place
from emorag.core.storage import preferences
from emorag.core.storage.database import Database

ALLOWED = "allowed"
TERMINAL = "terminal"
_PEOPLE_TRACKED = 100_000
_DAY = 24 * 3600


class Access:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._refused: TTLCache[tuple[str, str], bool] = TTLCache(_PEOPLE_TRACKED, _DAY)

    def is_owner(self, person: Person) -> bool:
        """Whoever has the terminal has the database too."""
        return person.id in self._settings.owners or person.id.startswith(f"{TERMINAL}:")

    async def admits(self, place: Place, person: Person) -> bool:
        keys = (person.id, *place.chain)
        if self.is_owner(person) or not self._settings.allow.isdisjoint((EVERYONE, *keys)):
            return True
        return ALLOWED in await preferences.resolve(self._database, keys)

    def first_refusal(self, place: Place, person: Person) -> bool:
        """True once a day, so that a closed bot cannot be made to fill a chat."""
        key = (place.community, person.id)
        first = key not in self._refused
        self._refused.setdefault(key, True)
        return first


def refusal(place: Place, person: Person) -> str:
    ids = f"your id `{person.id}`"
    if not place.private:
        ids = f"this chat's id `{place.community}` (or {ids})"
    return f"This bot is private. To be let in, give its owner {ids}."


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: TTLCache[str, AsyncLimiter] = TTLCache(_PEOPLE_TRACKED, 120)
        self._warned: TTLCache[str, bool] = TTLCache(_PEOPLE_TRACKED, 60)

    async def take(self, person: Person) -> bool:
        if not self._per_minute or person.id.startswith(f"{TERMINAL}:"):
            return True
        bucket = self._buckets.get(person.id) or AsyncLimiter(self._per_minute, 60)
        self._buckets[person.id] = bucket
        if not bucket.has_capacity():
            return False
        await bucket.acquire()
        return True

    def warning(self, person: Person) -> str | None:
        """At most one a minute for each person."""
        if person.id in self._warned:
            return None
        self._warned[person.id] = True
        return f"Slow down a little: the limit is {self._per_minute} a minute."
