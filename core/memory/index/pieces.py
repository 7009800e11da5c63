"""What a subject is looked for in: turns and long memories by passage, and others whole."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emorag.core.arrays import Floats, Indices, Mask
from emorag.core.memory.index.bm25 import word_scores
from emorag.core.memory.index.lineup import Lineup
from emorag.core.memory.index.passage_index import PassageIndex
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.index.sketch import Probe

SKETCH_FROM = 4_000
"""From this many memories, meaning is estimated from the one-byte codes."""
# Keeps a handful of memories from being their own measure of what is usual.
_IMAGINED_MEMORIES = 10


class Pieces:
    """Numbers the lineup's rows first, and then the passages of all its segments."""

    def __init__(self, lineup: Lineup) -> None:
        self.lineup = lineup
        with_passages = [(s.passages, at) for s, at in lineup.with_starts() if len(s.passages)]
        self._indexes = [index for index, _ in with_passages]

        (alive,) = _joined([index.alive.values for index in self._indexes]).nonzero()
        self.passages: Indices = alive + len(lineup)
        """The numbers of the passages that stand."""
        self.owners: Indices = _joined([i.owner.values + at for i, at in with_passages])[alive]
        self._handicaps = _joined([index.handicap.values for index in self._indexes])[alive]

    def __len__(self) -> int:
        return len(self.lineup) + sum(map(len, self._indexes))

    @cached_property
    def usual(self) -> Floats:
        """What all memories have in common, which says nothing about their subjects."""
        segments = self.lineup.segments
        count = sum(segment.count for segment in segments) + _IMAGINED_MEMORIES
        return np.asarray(sum(segment.vector_sum for segment in segments) / count, np.float32)

    def particular(self, vector: Floats) -> Floats:
        """The vector without its part in the usual direction."""
        count = sum(segment.count for segment in self.lineup.segments)
        trusted = count / (count + _IMAGINED_MEMORIES)
        along = float(vector @ self.usual) / (float(self.usual @ self.usual) + 1e-9)
        return vector - np.float32(trusted * along) * self.usual

    def products(self, vector: Floats) -> Floats:
        lineup, probe = self.lineup, Probe(vector)
        estimating = len(lineup) >= SKETCH_FROM
        whole = lineup.estimated_cosines(probe)[0] if estimating else lineup.cosines(vector)
        parts = [index.sketch.products(probe)[0] for index in self._indexes]
        return np.concatenate([whole, *parts]) if parts else whole

    def word_scores(self, sought: Mapping[int, float]) -> Floats:
        return word_scores([*self.lineup.segments, *self._indexes], sought)

    def best_passages(self, match: Floats) -> tuple[Indices, Indices, Floats]:
        """The row of each long memory, the number of its best passage, and that one's handicap.

        `match` has a value for each of `passages`, where those of one memory stand together.
        """
        fair = match - self._handicaps
        starts = _opens_a_run(self.owners)
        best = np.maximum.reduceat(fair, starts.nonzero()[0])
        (won,) = (fair == best[starts.cumsum() - 1]).nonzero()
        # Of passages that tie, the first is taken.
        won = won[_opens_a_run(self.owners[won])]
        return self.owners[won], self.passages[won], self._handicaps[won]

    def scripts(self) -> NDArray[np.uint8]:
        parts: list[Segment | PassageIndex] = [*self.lineup.segments, *self._indexes]
        return _joined([part.script.values for part in parts])

    def bareness(self) -> Floats:
        """For the pieces after the lineup's rows."""
        return _joined([index.bareness.values for index in self._indexes])

    def in_reply(self, pieces: Indices) -> Mask:
        sides = [np.zeros(len(self.lineup), np.bool_), *(i.in_reply.values for i in self._indexes)]
        return np.concatenate(sides)[pieces]

    def passage_numbers(self, pieces: Indices) -> list[int | None]:
        """Which of its memory's passages each piece is, or None for a whole memory."""
        numbers, size = _joined([index.number.values for index in self._indexes]), len(self.lineup)
        return [int(numbers[piece - size]) if piece >= size else None for piece in pieces.tolist()]


def _opens_a_run(values: Indices) -> Mask:
    opens = np.ones(len(values), np.bool_)
    opens[1:] = values[1:] != values[:-1]
    return opens


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    if len(arrays) == 1:
        return arrays[0]
    return np.concatenate(arrays) if arrays else np.empty(0, np.intp)
