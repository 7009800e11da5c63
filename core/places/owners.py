"""The bot's owners: those that the settings name, and those who sent it a code."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from emorag.core.places.rate_limit import RateLimit
from emorag.core.storage import meta
from emorag.core.storage.database import Database, Reader, Transaction

ATTEMPTS_A_MINUTE = 5
_KEY = "owners"


class Owners:
    def __init__(self, database: Database, named: frozenset[str]) -> None:
        self._database = database
        self._lock = asyncio.Lock()
        self.named = named
        self.claimed: frozenset[str] = frozenset()
        self.attempts = RateLimit(ATTEMPTS_A_MINUTE)

    def __contains__(self, person: str) -> bool:
        return person in self.named or person in self.claimed

    def __bool__(self) -> bool:
        return bool(self.named or self.claimed)

    async def load(self) -> None:
        """Another process may have changed them."""
        async with self._lock:
            self.claimed = frozenset(await _stored(self._database))

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[tuple[Transaction, set[str]]]:
        """Gives a transaction, and the claimed owners to change in it."""
        async with self._lock:
            async with self._database.transaction() as tx:
                claimed = await _stored(tx)
                yield tx, claimed
                await meta.put(tx, _KEY, " ".join(sorted(claimed)))
            self.claimed = frozenset(claimed)


async def _stored(db: Reader) -> set[str]:
    return set((await meta.get(db, _KEY) or "").split())
