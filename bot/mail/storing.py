"""Work that waits for the database to recover, and whether any is waiting."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from emorag.core.errors import StorageError
from emorag.core.storage.database import Database, Transaction

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 15
# A process that is not ready may get no more messages, so a failure must not count for ever.
_FAILURE_COUNTS_SECONDS = 45


class Storing:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting = 0
        self._failing_until = 0.0

    @property
    def stuck(self) -> bool:
        return self._waiting > 0 or time.monotonic() < self._failing_until

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Around a write that someone else will repeat if it fails."""
        try:
            yield
        except StorageError:
            self._failing_until = time.monotonic() + _FAILURE_COUNTS_SECONDS
            raise
        self._failing_until = 0.0

    async def insist(self, work: Callable[[], Awaitable[None]]) -> None:
        pause = 0.5
        while True:
            try:
                return await work()
            except StorageError as error:
                log.error("%s", error)
            self._waiting += 1
            try:
                await asyncio.sleep(pause)
            finally:
                self._waiting -= 1
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def write(self, step: Callable[[Transaction], Awaitable[None]]) -> None:
        async def transact() -> None:
            async with self._database.transaction() as tx:
                await step(tx)

        await self.insist(transact)
