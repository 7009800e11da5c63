"""Runs the jobs that the database says are due."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TypeAlias

from emorag.core.errors import EmoragError, StorageError
from emorag.core.storage.database import Database
from emorag.core.storage.mail import jobs

log = logging.getLogger(__name__)

Handler: TypeAlias = Callable[[str], Awaitable[float | None]]
"""It may return the seconds after which to run it again."""
LEASE_SECONDS = 30.0
POLL_SECONDS = 5.0
MAX_ATTEMPTS = 6


class Worker:
    def __init__(self, database: Database, handlers: Mapping[str, Handler]) -> None:
        self._database = database
        self.handlers = dict(handlers)
        """By kind of job. Add to them before `serve`."""
        self._wanted: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._draining: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def wake(self) -> None:
        for wanted in self._wanted.values():
            wanted.set()

    async def serve(self) -> None:
        """Each kind has its own queue, so an hour's interview holds up no other work."""
        async with asyncio.TaskGroup() as queues:
            for kind in self.handlers:
                queues.create_task(self._serve(kind))

    async def drain(self, *kinds: str) -> None:
        """Runs jobs, of these kinds or of all, until none is due."""
        for kind in kinds or self.handlers:
            await self._drain(kind)

    async def _serve(self, kind: str) -> None:
        while True:
            self._wanted[kind].clear()
            try:
                await self._drain(kind)
            except EmoragError as error:
                log.error("%s", error)
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._wanted[kind].wait()

    async def _drain(self, kind: str) -> None:
        async with self._draining[kind]:
            while await jobs.any_due(self._database, kind):
                async with self._database.transaction() as tx:
                    job = await jobs.claim(tx, kind, LEASE_SECONDS)
                if job is None:
                    return
                await self._run(job)

    async def _run(self, job: jobs.Job) -> None:
        renewal = asyncio.create_task(self._keep_leased(job))
        failed, again = False, None
        try:
            again = await self.handlers[job.kind](job.subject)
        except asyncio.CancelledError:
            # Hand the lease back, so that the next start need not wait for it to run out.
            renewal.cancel()
            with suppress(StorageError):
                async with self._database.transaction() as tx:
                    await jobs.postpone(tx, job, 0)
            raise
        except Exception as error:
            expected = isinstance(error, EmoragError)
            cause = error if expected else "an unexpected fault"
            log.warning("A %s job failed: %s", job.kind, cause, exc_info=not expected)
            failed = True
        finally:
            renewal.cancel()
        async with self._database.transaction() as tx:
            if failed and job.attempts + 1 < MAX_ATTEMPTS:
                await jobs.postpone(tx, job, 60 * 3**job.attempts, failed=True)
            elif again:
                await jobs.postpone(tx, job, again)
            else:
                await jobs.withdraw(tx, job.kind, job.subject)

    async def _keep_leased(self, job: jobs.Job) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 3)
            with suppress(StorageError):
                async with self._database.transaction() as tx:
                    await jobs.postpone(tx, job, LEASE_SECONDS)
