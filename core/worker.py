"""Runs the jobs that the database says are due."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TypeAlias

from emorag.core.errors import EmoragError
from emorag.core.storage import jobs
from emorag.core.storage.database import Database

log = logging.getLogger(__name__)

Handler: TypeAlias = Callable[[str], Awaitable[None]]
LEASE_SECONDS = 30.0
POLL_SECONDS = 5.0
MAX_ATTEMPTS = 6


class Worker:
    def __init__(self, database: Database, handlers: Mapping[str, Handler]) -> None:
        self._database = database
        self._handlers = handlers
        self._wanted = asyncio.Event()
        self._draining = asyncio.Lock()

    def wake(self) -> None:
        self._wanted.set()

    async def serve(self) -> None:
        while True:
            self._wanted.clear()
            try:
                await self.drain()
            except EmoragError as error:
                log.error("%s", error)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), POLL_SECONDS)

    async def drain(self) -> None:
        """Run jobs until none is due."""
        async with self._draining:
            while True:
                async with self._database.transaction() as tx:
                    job = await jobs.claim(tx, list(self._handlers), LEASE_SECONDS)
                if job is None:
                    return
                await self._run(job)

    async def _run(self, job: jobs.Job) -> None:
        renewal = asyncio.create_task(self._keep_leased(job))
        failed = False
        try:
            await self._handlers[job.kind](job.subject)
        except Exception as error:
            expected = isinstance(error, EmoragError)
            log.warning("A %s job failed: %s", job.kind, error, exc_info=not expected)
            failed = True
        finally:
            renewal.cancel()
        async with self._database.transaction() as tx:
            if failed and job.attempts + 1 < MAX_ATTEMPTS:
                await jobs.postpone(tx, job, 60 * 3**job.attempts, failed=True)
            else:
                await jobs.finish(tx, job)

    async def _keep_leased(self, job: jobs.Job) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 3)
            async with self._database.transaction() as tx:
                await jobs.postpone(tx, job, LEASE_SECONDS)
