"""The passages of one segment's long memories."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from emorag.core.arrays import Mask
from emorag.core.memory.index.column import Column
from emorag.core.memory.index.sketch import Sketch
from emorag.core.memory.index.words import Document, WordIndex, term_count
from emorag.core.memory.memory import Passage

# In standard deviations. The best of many passages would otherwise win by chance alone.
_FOR_THEIR_NUMBER = 0.7
# Facts come mostly from players, and a character's reply often only repeats them.
_FOR_A_REPLY = 0.5
# A bare "I see." is near to all small talk, and must not bring back the long post before it.
_FOR_A_BARE_REPLY, _BARE_TERMS = 3.0, 8


class PassageIndex:
    """Rows are only added. A memory that changes gets new ones, and its old ones are dead."""

    def __init__(self) -> None:
        self.owner = Column(np.int32)
        """The memory's row in the segment."""
        self.number = Column(np.int32)
        self.handicap = Column(np.float32)
        self.alive = Column(np.bool_)
        self.word_count = Column(np.float32)
        self._columns = [value for value in vars(self).values() if isinstance(value, Column)]
        self.sketch = Sketch()
        self._columns += self.sketch.columns
        self.words = WordIndex()

    def __len__(self) -> int:
        return len(self.owner.values)

    @property
    def nbytes(self) -> int:
        return self.words.nbytes + sum(column.nbytes for column in self._columns)

    def add(self, memories: Sequence[tuple[int, Sequence[Passage], Sequence[Document]]]) -> None:
        """Takes each memory's row, its passages and their terms."""
        if not memories:
            return
        vectors = np.array([p.vector for _, own, _ in memories for p in own], np.float32)
        documents = [document for *_, own in memories for document in own]
        start = len(self)
        if not start:
            self.sketch.codes.widen(vectors.shape[1])
        for column in self._columns:
            column.add_zeros(len(vectors))
        rows = np.arange(start, len(self))
        self.owner.values[rows] = [row for row, own, _ in memories for _ in own]
        self.number.values[rows] = [n for _, own, _ in memories for n in range(len(own))]
        self.handicap.values[rows] = [
            each for _, own, terms in memories for each in _handicaps(own, terms)
        ]
        self.alive.values[rows] = True
        self.word_count.values[rows] = list(map(term_count, documents))
        self.sketch.write(rows, vectors)
        self.words.add(rows.tolist(), documents)

    def drop(self, owners: Mask) -> None:
        gone = owners[self.owner.values] & self.alive.values
        if gone.any():
            self.words.drop(gone)
            self.sketch.erase(gone)
            self.alive.values[gone] = self.word_count.values[gone] = 0


def _handicaps(passages: Sequence[Passage], documents: Sequence[Document]) -> Iterator[float]:
    on_each_side = Counter(passage.in_reply for passage in passages)
    for passage, terms in zip(passages, documents, strict=True):
        bareness = max(0, 1 - term_count(terms) / _BARE_TERMS)
        as_reply = _FOR_A_REPLY + _FOR_A_BARE_REPLY * bareness if passage.in_reply else 0
        yield _FOR_THEIR_NUMBER * math.log(on_each_side[passage.in_reply]) + as_reply
