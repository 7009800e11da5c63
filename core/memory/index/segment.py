"""One character's memories in one scope, as matrices in memory. It holds no text."""

from bisect import bisect_right
from collections.abc import Collection, Sequence

import numpy as np

from emorag.core.arrays import Floats, Indices, Mask
from emorag.core.emotion.vector import EMOTIONS, LOWEST
from emorag.core.memory.index.column import Column
from emorag.core.memory.index.features import Features, features_of
from emorag.core.memory.index.passage_index import PassageIndex
from emorag.core.memory.index.sketch import Sketch
from emorag.core.memory.index.speakers import Speakers
from emorag.core.memory.index.vectors import Vectors
from emorag.core.memory.index.words import WordIndex, term_count
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.query import Query

NOBODY = -1
"""In `previous` and `following`: the story has no memory on that side."""


class Segment:
    """Rows are in the order of their ids. Not thread-safe: the bank uses one thread."""

    def __init__(self) -> None:
        self.ids = Column(np.int64)
        self.previous = Column(np.int32)
        self.following = Column(np.int32)
        self.alive = Column(np.bool_)
        self.emotion = Column(np.float32, len(EMOTIONS))
        self.emotion_length = Column(np.float32)
        self.word_count = Column(np.float32)
        self.detail = Column(np.float32)
        self.only_asks = Column(np.float32)
        """From 0 for a line that has no question, to 1 for a line that has nothing else."""
        self.said = Column(np.uint32)
        """The same for memories whose speakers used the same words."""
        self.replied = Column(np.uint32)
        """Likewise for their replies."""
        self.asks = Column(np.bool_)
        """Whether the next memory may hold the answer to this one."""
        self.script = Column(np.uint8)
        self.day = Column(np.float32)
        self.speaker = Column(np.int32)
        self.checksum = Column(np.uint32)
        self._columns = [value for value in vars(self).values() if isinstance(value, Column)]
        self.semantic = Vectors()
        self.sketch = Sketch()
        self._columns += self.sketch.columns
        self.words = WordIndex()
        self.passages = PassageIndex()
        self.speakers = Speakers()
        self.count = 0
        self.vector_sum = np.zeros(0)
        """This and `count` are of the memories that are alive."""
        self._temperament: Floats | None = None
        self._last_in_story: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.ids.values)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.semantic, self.words, self.passages)) + sum(
            column.nbytes for column in self._columns
        )

    def can_take(self, ids: Sequence[int]) -> bool:
        """False if one of them would go between two rows, as when a memory changes its scope."""
        older = [each for each in ids if len(self) and each <= self.ids.values[-1]]
        return len(self.positions(older)) == len(older)

    def with_missing(self, changed: Sequence[int], every: Sequence[int]) -> list[int]:
        """The changed ids, and any others that are not alive here, in order."""
        wanted = np.array(every, np.int64)
        missing = wanted[~np.isin(wanted, self.ids.values[self.alive.values])]
        return sorted({*changed, *missing.tolist()})

    def put(self, memories: Sequence[StoredMemory], expected: int = 0) -> None:
        """`take`, for memories that are at hand as objects."""
        if memories:
            self.take(
                [stored.id for stored in memories],
                np.array([stored.encoding.semantic for stored in memories], np.float32),
                np.array([stored.encoding.emotion for stored in memories], np.float32),
                [features_of(s.memory, s.encoding.semantic, s.encoding.passages) for s in memories],
                expected,
            )

    def take(
        self,
        ids: Sequence[int],
        vectors: Floats,
        emotions: Floats,
        features: Sequence[Features],
        expected: int,
    ) -> None:
        """Append new memories and overwrite changed ones. They must come in the order of ids.

        `expected` is how many rows to make room for, when more calls will follow.
        """
        size, width = len(self), vectors.shape[1]
        if not size:
            self.sketch.codes.widen(width)
            self.vector_sum = np.zeros(width)
        for column in self._columns:
            column.reserve(expected)
        self._temperament = None
        first_new = bisect_right(ids, int(self.ids.values[-1])) if size else 0
        self._append(ids[first_new:], features[first_new:])
        self.semantic.grow(len(self), width, size + expected)
        rows = self.positions(ids)
        self.vector_sum -= self.semantic.read(rows[rows < size]).sum(axis=0, dtype=np.float64)
        self.vector_sum += vectors.sum(axis=0, dtype=np.float64)
        self.count += int(np.count_nonzero(~self.alive.values[rows]))
        self.semantic.write(rows, vectors)
        self.sketch.write(rows, vectors)
        self.emotion.values[rows] = emotions
        self.emotion_length.values[rows] = np.linalg.norm(emotions, axis=1)
        self._index_text(rows, features)
        self.alive.values[rows] = True

    def keep_only(self, ids: Sequence[int]) -> None:
        gone = self.alive.values & ~np.isin(self.ids.values, ids)
        self.vector_sum -= self.semantic.erase(np.flatnonzero(gone))
        self.count -= int(np.count_nonzero(gone))
        self.words.drop(gone)
        self.passages.drop(gone)
        self.sketch.erase(gone)
        self._temperament = None
        for column in (self.alive, self.word_count, self.speaker, self.checksum):
            column.values[gone] = 0
        self.detail.values[gone] = self.said.values[gone] = self.replied.values[gone] = 0
        self.emotion.values[gone] = LOWEST

    def positions(self, ids: Collection[int]) -> Indices:
        """The rows of those ids that are here."""
        wanted = np.fromiter(ids, np.int64, len(ids))
        rows = np.searchsorted(self.ids.values, wanted)
        inside = rows < len(self)
        return np.asarray(rows[inside][self.ids.values[rows[inside]] == wanted[inside]])

    def meanings(self, ids: Collection[int]) -> dict[int, Floats]:
        """The vectors of those memories that are here, by id."""
        rows = self.positions(ids)
        if not len(rows := rows[self.alive.values[rows]]):
            return {}
        return dict(zip(self.ids.values[rows].tolist(), self.semantic.read(rows), strict=True))

    def ids_with(self, terms: Collection[int]) -> list[int]:
        """Of the memories that have every one of the terms, in their text or speaker's name."""
        has_all = self.alive.values.copy()
        for term in terms:
            has = np.isin(self.speaker.values, self.speakers.named_by([term]))
            sought = np.array([term], np.uint32)
            for _, rows, _ in self.words.postings(sought):
                has[rows] = True
            for _, rows, _ in self.passages.words.postings(sought):
                has[self.passages.owner.values[rows]] = True
            has_all &= has
        return list(self.ids.values[has_all].tolist())

    def hidden(self, query: Query) -> Mask:
        mask: Mask = ~self.alive.values
        if len(query.excluded):
            mask[self.positions(query.excluded)] = True
        if query.newest is not None:
            mask[np.searchsorted(self.ids.values, query.newest, "right") :] = True
        return mask

    def spoken_by(self, codes: Sequence[int]) -> Mask:
        if len(codes) == 1:
            return np.asarray(self.speaker.values == codes[0])
        wanted = np.zeros(len(self.speakers), np.bool_)
        wanted[list(codes)] = True
        return wanted.take(self.speaker.values)

    def around(self, rows: Indices, reach: int) -> Indices:
        """The rows one step before and after each of them, then two steps, and so on."""
        before = after = rows
        found: list[Indices] = []
        for _ in range(reach):
            # NOBODY leads to the first row's previous and the last row's following: NOBODY again.
            before = self.previous.values.take(before, mode="clip")
            after = self.following.values.take(after)
            found += (before, after)
        return np.array(found, np.intp)

    def temperament(self) -> Floats:
        """The mean score of each emotion."""
        if self._temperament is None:
            above = (self.emotion.values - LOWEST).sum(axis=0) / max(self.alive.values.sum(), 1)
            self._temperament = np.asarray(LOWEST + above, dtype=np.float32)
        return self._temperament

    def _append(self, ids: Sequence[int], features: Sequence[Features]) -> None:
        start = len(self)
        for column in self._columns:
            column.add_zeros(len(ids))
        self.ids.values[start:] = ids
        self.following.values[start:] = NOBODY
        before = self.previous.values[start:]
        for at, each in enumerate(features):
            before[at] = self._last_in_story.get(each.story, NOBODY)
            self._last_in_story[each.story] = start + at
        linked = np.flatnonzero(before != NOBODY)
        self.following.values[before[linked]] = start + linked

    def _index_text(self, rows: Indices, features: Sequence[Features]) -> None:
        checksums = np.array([each.checksum for each in features], np.uint32)
        known = self.alive.values[rows]
        changed = np.flatnonzero(~known | (checksums != self.checksum.values[rows]))
        if known[changed].any():
            stale = np.isin(np.arange(len(self)), rows[changed])
            self.words.drop(stale)
            self.passages.drop(stale)
        rows, features = rows[changed], [features[at] for at in changed.tolist()]
        self.words.add(rows.tolist(), [each.document for each in features])
        self.passages.add(rows.tolist(), features)
        self.checksum.values[rows] = checksums[changed]
        self.word_count.values[rows] = [term_count(each.document) for each in features]
        self.detail.values[rows] = [each.detail for each in features]
        self.only_asks.values[rows] = [each.only_asks for each in features]
        self.asks.values[rows] = [each.asks for each in features]
        self.speaker.values[rows] = [self.speakers.code(each.speaker) for each in features]
        self.script.values[rows] = [each.script for each in features]
        self.day.values[rows] = [each.day for each in features]
        self.said.values[rows] = [each.said for each in features]
        self.replied.values[rows] = [each.replied for each in features]
