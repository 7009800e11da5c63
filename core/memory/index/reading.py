"""Reads rows into a segment. Long text is kept off the bank's thread, which every recall needs."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

from emorag.core.arrays import Floats
from emorag.core.memory.index.features import Features, features_of
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.memory import Memory, unpack_passages
from emorag.core.memory.query import Query
from emorag.core.storage.database import Row
from emorag.core.storage.memory import memories

# An ordinary turn is quicker left to the bank's thread than queued behind a bank that is loading.
_SHORT_CHARACTERS = 2500
_STEP_CHARACTERS = 50_000


class WordReader:
    """Callers take turns at one thread, a step at a time."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="words")

    async def prepare(self, query: Query) -> None:
        """Has a long query work out its wording, which it keeps."""
        if len(query.text) > _SHORT_CHARACTERS:
            await asyncio.wrap_future(self._thread.submit(lambda: query.wording))

    async def read(self, rows: Sequence[Row]) -> list[Features] | None:
        """Their features, unless they are short."""
        if all(total <= _SHORT_CHARACTERS for total in accumulate(map(_length, rows))):
            return None
        done = []
        for step in _steps(rows):
            done += await asyncio.wrap_future(self._thread.submit(_read, step))
        return done


def fill(segment: Segment, rows: Sequence[Row], read: list[Features] | None, expected: int) -> None:
    if rows:
        vectors, emotions = _matrix(rows, "semantic"), _matrix(rows, "emotion")
        segment.take([row["id"] for row in rows], vectors, emotions, read or _read(rows), expected)


def _matrix(rows: Sequence[Row], column: str) -> Floats:
    return memories.unpack(b"".join([row[column] for row in rows])).reshape(len(rows), -1)


def _length(row: Row) -> int:
    return len(row["text"]) + len(row["reply"] or "")


def _steps(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    start = length = 0
    for end, row in enumerate(rows, start=1):
        length += _length(row)
        if length >= _STEP_CHARACTERS or end == len(rows):
            yield rows[start:end]
            start, length = end, 0


def _read(rows: Sequence[Row]) -> list[Features]:
    return [
        features_of(
            Memory(r["text"], r["speaker"], r["reply"], r["time"], None, r["story"], r["author"]),
            vector,
            unpack_passages(r["passages"], len(vector)),
        )
        for r, vector in zip(rows, _matrix(rows, "semantic"), strict=True)
    ]
