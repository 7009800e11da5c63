"""Several segments laid end to end, so that one row number names any of their memories."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emorag.core.arrays import Floats, Indices, Mask, unit
from emorag.core.memory.index.segment import NOBODY, Segment
from emorag.core.memory.index.sketch import Probe
from emorag.core.memory.query import Query
from emorag.core.memory.ranking.strategies import smallest

_LOOKED_AT_PER_PLACE = 10


def _end_to_end(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


class Lineup:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = [segment for segment in segments if len(segment)]
        *self._starts, self._size = accumulate(map(len, self.segments), initial=0)

    def __len__(self) -> int:
        return self._size

    def joined(self, part: Callable[[Segment], NDArray[Any]]) -> NDArray[Any]:
        """A lone segment's part is not copied, so do not write to a column got this way."""
        return _end_to_end([part(segment) for segment in self.segments])

    def picked(
        self, rows: Indices, part: Callable[[Segment, Indices], NDArray[Any]]
    ) -> NDArray[Any]:
        """One value for each of the rows. `part` is given each segment's share of them."""
        if len(self.segments) == 1:
            return part(self.segments[0], rows)
        order = np.argsort(rows, kind="stable")
        shares = np.split(rows[order], np.searchsorted(rows[order], self._starts[1:]))
        each = zip(self.segments, shares, self._starts, strict=True)
        ascending = np.concatenate([part(segment, own - start) for segment, own, start in each])
        values = np.empty_like(ascending)
        values[order] = ascending
        return values

    def with_starts(self) -> Iterator[tuple[Segment, int]]:
        """Each segment, with the number of its first row."""
        return zip(self.segments, self._starts, strict=True)

    def around(self, rows: Indices, reach: int) -> Indices:
        """As `Segment.around`, with a column for each of the rows."""
        if len(self.segments) == 1:
            return self.segments[0].around(rows, reach)
        found = np.full((2 * reach, len(rows)), NOBODY)
        for segment, start in self.with_starts():
            (own,) = ((rows >= start) & (rows < start + len(segment))).nonzero()
            if len(own):
                links = segment.around(rows[own] - start, reach)
                found[:, own] = np.where(links == NOBODY, NOBODY, links + start)
        return found

    def ids_at(self, rows: Indices) -> list[int]:
        return list(self.picked(rows, lambda segment, own: segment.ids.values[own]).tolist())

    def best_first(self, cost: Floats, places: int, in_reply: Mask) -> tuple[Indices, Mask]:
        """Enough of the cheapest rows to fill the places, and which of those repeat a cheaper one.

        A row that was found `in_reply` goes by the words of its reply.
        """
        rows = smallest(cost, _LOOKED_AT_PER_PLACE * places)
        said = np.where(
            in_reply[rows],
            self.picked(rows, lambda segment, own: segment.replied.values[own]),
            self.picked(rows, lambda segment, own: segment.said.values[own]),
        )
        order = said.argsort(kind="stable")
        said, repeats = said[order], np.zeros(len(rows), np.bool_)
        repeats[order[1:]] = said[1:] == said[:-1]
        return rows, repeats

    def hidden(self, query: Query) -> Mask:
        return self.joined(lambda segment: segment.hidden(query))

    def cosines(self, vector: Floats) -> Floats:
        return self.joined(lambda segment: segment.semantic.products(vector))

    def cosines_of(self, rows: Indices, vector: Floats) -> Floats:
        return self.picked(rows, lambda segment, own: segment.semantic.products(vector, own))

    def estimated_cosines(self, probe: Probe) -> tuple[Floats, float]:
        """Also gives the most that any of them is off by."""
        estimates, errors = zip(*(s.sketch.products(probe) for s in self.segments), strict=True)
        return _end_to_end(estimates), max(errors)

    def emotion_distances(self, scores: Floats, rows: Indices | None = None) -> Floats:
        direction = unit(scores)

        def part(segment: Segment, own: Indices | slice = slice(None)) -> Floats:
            alike: Floats = segment.emotion.values[own] @ direction
            alike /= segment.emotion_length.values[own]
            return np.maximum(np.subtract(1, alike, out=alike), 0, out=alike)

        return self.joined(part) if rows is None else self.picked(rows, part)
