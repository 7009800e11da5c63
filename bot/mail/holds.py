"""Keeps a message from being answered while its proxy copy, or more of its album, may come."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from cachetools import TTLCache

_MOST_HELD, _LONGEST_SECONDS = 10_000, 60


class Holds:
    def __init__(self) -> None:
        self._until: TTLCache[str, float] = TTLCache(_MOST_HELD, _LONGEST_SECONDS)
        self._released = asyncio.Event()

    def hold(self, message_id: str, seconds: float) -> None:
        self._until[message_id] = max(self._until.get(message_id, 0), time.monotonic() + seconds)

    def release(self, message_id: str) -> None:
        if self._until.pop(message_id, None):
            self._released.set()
            self._released = asyncio.Event()

    async def wait(self, message_ids: Iterable[str]) -> bool:
        """Returns whether any was held, in which case the inbox may have changed."""
        ids, waited = list(message_ids), False
        while (left := max(self._until.get(each, 0) for each in ids) - time.monotonic()) > 0:
            waited = True
            with suppress(TimeoutError):
                await asyncio.wait_for(self._released.wait(), left)
        return waited
