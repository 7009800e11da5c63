"""How often one person may use the bot."""

from aiolimiter import AsyncLimiter
from cachetools import TTLCache

_PEOPLE_TRACKED = 100_000


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        """0 is no limit."""
        self.per_minute = per_minute
        self._buckets: TTLCache[str, AsyncLimiter] = TTLCache(_PEOPLE_TRACKED, 120)

    async def take(self, person: str) -> bool:
        """Counts one use. Returns False if the person has none left."""
        if not self.per_minute:
            return True
        bucket = self._buckets.get(person) or AsyncLimiter(self.per_minute, 60)
        self._buckets[person] = bucket
        if not bucket.has_capacity():
            return False
        await bucket.acquire()
        return True
