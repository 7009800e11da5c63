"""Does the work of many callers in shared batches, on one thread."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from emorag.core.arrays import Floats


@dataclass(frozen=True)
class _Request:
    texts: Sequence[str]
    rows: Future[Floats]


class Batcher:
    """A batch is whatever came while the thread was busy, so a lone caller never waits."""

    def __init__(self, work: Callable[[Sequence[str]], Floats], size: int, name: str) -> None:
        self._work = work
        self._size = size
        self._waiting: deque[_Request] = deque()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=name)

    async def run(self, texts: Sequence[str]) -> Floats:
        """One row per text. A long list queues anew for each batch, which lets others in."""
        starts = range(0, len(texts), self._size)
        return np.concatenate([await self._queue(texts[at : at + self._size]) for at in starts])

    def _queue(self, texts: Sequence[str]) -> asyncio.Future[Floats]:
        request = _Request(texts, Future())
        self._waiting.append(request)
        self._thread.submit(self._take_batch)
        return asyncio.wrap_future(request.rows)

    def _take_batch(self) -> None:
        batch, room = [], self._size
        while self._waiting and len(self._waiting[0].texts) <= room:
            request = self._waiting.popleft()
            if request.rows.set_running_or_notify_cancel():
                batch.append(request)
                room -= len(request.texts)
        if batch:
            self._answer(batch)

    def _answer(self, batch: Sequence[_Request]) -> None:
        try:
            rows = self._work([text for request in batch for text in request.texts])
        except BaseException as error:  # A panic in a Rust library is no `Exception`.
            if len(batch) == 1:
                batch[0].rows.set_exception(error)
            else:
                # Only the caller whose text is at fault should fail.
                for request in batch:
                    self._answer([request])
            return
        for request in batch:
            request.rows.set_result(rows[: len(request.texts)])
            rows = rows[len(request.texts) :]
