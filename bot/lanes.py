"""One piece of work at a time per conversation; conversations side by side."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from emorag.core.errors import EmoragError

log = logging.getLogger(__name__)

Work: TypeAlias = Callable[[], Awaitable[None]]


class Lanes:
    def __init__(self) -> None:
        self._last: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self.depth: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._tasks)

    def submit(self, lane: str, work: Work) -> asyncio.Task[None]:
        task = asyncio.create_task(self._run(lane, self._last.get(lane), work))
        self._last[lane] = task
        self.depth[lane] += 1
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.drain()

    async def _run(self, lane: str, previous: asyncio.Task[None] | None, work: Work) -> None:
        try:
            if previous:
                await asyncio.wait([previous])
            await work()
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, EmoragError))
        finally:
            self.depth[lane] -= 1
            if not self.depth[lane]:
                del self.depth[lane], self._last[lane]
