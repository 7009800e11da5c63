"""Does the work of many callers in small shared batches, the most pressing first."""

import asyncio
import itertools
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from emorag.core.arrays import Floats

# So that long texts and imports move on in a bot that is never quiet.
OLDEST_EVERY = 8
IN_BULK = ContextVar("in_bulk", default=False)


@contextmanager
def in_bulk() -> Iterator[None]:
    """Marks work that no chat is waiting for, so that live turns go before it."""
    token = IN_BULK.set(True)
    try:
        yield
    finally:
        IN_BULK.reset(token)


class Chunk(NamedTuple):
    text: str
    tokens: int


class _Rank(NamedTuple):
    """The lowest goes first."""

    bulk: bool
    full_batches: int


_FIRST = _Rank(False, 0)


@dataclass(frozen=True)
class _Request:
    number: int
    chunk: Chunk
    row: Future[Floats] = field(default_factory=Future)


class Batcher:
    """A batch is whatever came while the threads were busy, so a lone caller never waits."""

    def __init__(
        self, work: Callable[[Sequence[str]], Floats], tokens: int, threads: int, name: str
    ) -> None:
        """A batch holds at most `tokens`, unless it is a single chunk."""
        self._work = work
        self._tokens = tokens
        self._lock = threading.Lock()
        self._waiting: dict[_Rank, deque[_Request]] = {}
        self._calls: Counter[_Rank] = Counter()
        self._numbers = itertools.count()
        self._batches = itertools.count(1)
        self._threads = ThreadPoolExecutor(threads, name)
        # Lets a short live text start while longer work fills the other threads.
        self._spare = ThreadPoolExecutor(1, f"{name}-spare")

    async def run(self, chunks: Sequence[Chunk]) -> Floats:
        """One row per chunk. Live calls go before bulk ones, and short ones before long ones."""
        rank = _Rank(IN_BULK.get(), sum(chunk.tokens for chunk in chunks) // self._tokens)
        with self._lock:
            requests = [_Request(next(self._numbers), chunk) for chunk in chunks]
            self._waiting.setdefault(rank, deque()).extend(requests)
            self._calls[rank] += 1
            overtakes = rank == _FIRST and self._calls.total() > self._calls[rank]
        try:
            if overtakes:
                self._spare.submit(self._serve, _FIRST)
            for _ in requests:
                self._threads.submit(self._serve)
            return np.stack([await asyncio.wrap_future(request.row) for request in requests])
        finally:
            for request in requests:
                request.row.cancel()
            with self._lock:
                self._calls -= Counter([rank])

    def _serve(self, only: _Rank | None = None) -> None:
        with self._lock:
            batch = self._take(only or self._next_rank()) if self._waiting else []
        if batch:
            self._answer(batch)

    def _next_rank(self) -> _Rank:
        if next(self._batches) % OLDEST_EVERY:
            return min(self._waiting)
        return min(self._waiting, key=lambda rank: self._waiting[rank][0].number)

    def _take(self, rank: _Rank) -> list[_Request]:
        batch: list[_Request] = []
        waiting, room = self._waiting.get(rank), self._tokens
        while waiting and (not batch or waiting[0].chunk.tokens <= room):
            request = waiting.popleft()
            if request.row.set_running_or_notify_cancel():
                batch.append(request)
                room -= request.chunk.tokens
        if not waiting:
            self._waiting.pop(rank, None)
        return batch

    def _answer(self, batch: Sequence[_Request]) -> None:
        try:
            rows = self._work([request.chunk.text for request in batch])
        except BaseException as error:  # A panic in a Rust library is no `Exception`.
            if len(batch) == 1:
                batch[0].row.set_exception(error)
            else:
                # Only the caller whose text is at fault should fail.
                for request in batch:
                    self._answer([request])
            return
        for request, row in zip(batch, rows, strict=True):
            request.row.set_result(row)
