"""One piece of work at a time per conversation, across processes; conversations side by side."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from typing import TypeAlias

from emorag.core.errors import EmoragError
from emorag.core.metrics import QUEUE_DEPTH
from emorag.core.storage.database import Database

log = logging.getLogger(__name__)

Work: TypeAlias = Callable[[], Awaitable[None]]


class Lanes:
    def __init__(self, name: str, database: Database) -> None:
        self._name = name
        self._database = database
        QUEUE_DEPTH.labels(name).set_function(self.__len__)
        self._last: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self.depth: Counter[str] = Counter()
        self.load: Counter[str] = Counter()
        """The part of the depth that counts against a chat's limit."""

    def __len__(self) -> int:
        return len(self._tasks)

    def submit(
        self, lane: str, work: Work, shared: bool = True, counts: bool = True
    ) -> asyncio.Task[None]:
        """Work that is not `shared` need not wait for other processes."""
        task = asyncio.create_task(self._run(lane, self._last.get(lane), work, shared, counts))
        self._last[lane] = task
        self.depth[lane] += 1
        self.load[lane] += counts
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def unattended(self, lanes: Iterable[str]) -> list[str]:
        """Returns the lanes that no process is working on."""
        busy = await self._database.busy()
        return [
            lane for lane in lanes if not self.depth[lane] and f"{self._name} {lane}" not in busy
        ]

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.drain()

    async def _run(
        self, lane: str, previous: asyncio.Task[None] | None, work: Work, shared: bool, counts: bool
    ) -> None:
        try:
            if previous:
                await asyncio.wait([previous])
            async with (
                self._database.exclusive(f"{self._name} {lane}") if shared else nullcontext()
            ):
                await work()
        except EmoragError as error:
            log.error("%s", error)
        except Exception:
            log.exception("Unexpected failure")
        finally:
            self.depth[lane] -= 1
            self.load[lane] -= counts
            if not self.depth[lane]:
                del self.depth[lane], self.load[lane], self._last[lane]
