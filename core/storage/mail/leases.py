"""Leased rows, by which processes take turns at a conversation.

Rows rather than advisory locks, because a restart of the server drops every lock at once, and two
processes would then send the same reply.
"""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from emorag.core.errors import StorageError
from emorag.core.storage.database import Reader

log = logging.getLogger(__name__)

LEASE_SECONDS = 15
_POLL_SECONDS = 0.2
_TERM = f"INTERVAL '{LEASE_SECONDS} seconds'"
# While the server was down nobody could renew, so every holder gets a fresh term after a restart.
_LIVE = f"GREATEST(leases.expires_at, pg_postmaster_start_time() + {_TERM}) > now()"


class Leases:
    def __init__(self, database: Reader) -> None:
        self._database = database
        self._holder = uuid.uuid4().hex
        self._held: set[str] = set()
        self._renewing: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[None]:
        """Within one process, the caller must see that only one task asks for a name."""
        self._renewing = self._renewing or asyncio.create_task(self._renew())
        self._held.add(name)
        try:
            while not await self._take(name):  # noqa: ASYNC110 (another process holds it)
                await asyncio.sleep(_POLL_SECONDS)
            yield
        finally:
            self._held.discard(name)
            # If this fails, the lease runs out.
            with suppress(StorageError):
                await self._database.fetch(
                    "DELETE FROM leases WHERE name = $1 AND holder = $2", name, self._holder
                )

    async def live(self) -> set[str]:
        return {
            r["name"] for r in await self._database.fetch(f"SELECT name FROM leases WHERE {_LIVE}")
        }

    async def close(self) -> None:
        if self._renewing:
            self._renewing.cancel()
            await asyncio.wait([self._renewing])

    async def _take(self, name: str) -> bool:
        try:
            rows = await self._database.fetch(
                f"INSERT INTO leases VALUES ($1, $2, now() + {_TERM}) ON CONFLICT (name)"
                " DO UPDATE SET holder = $2, expires_at = excluded.expires_at"
                f" WHERE leases.holder = $2 OR NOT {_LIVE} RETURNING name",
                name,
                self._holder,
            )
        except StorageError as error:
            log.debug("%s", error)
            await asyncio.sleep(1)
            return False
        return bool(rows)

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 5)
            with suppress(StorageError):
                await self._database.fetch(
                    f"UPDATE leases SET expires_at = now() + {_TERM}"
                    " WHERE holder = $1 AND name = ANY($2)",
                    self._holder,
                    list(self._held),
                )
