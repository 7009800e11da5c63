"""The passages of one segment's turns and long memories."""

from collections.abc import Sequence

import numpy as np

from emorag.core.arrays import Mask
from emorag.core.memory.index.column import Column
from emorag.core.memory.index.features import Features
from emorag.core.memory.index.sketch import Sketch
from emorag.core.memory.index.words import WordIndex, term_count
from emorag.core.memory.memory import Passage

# In standard deviations. The best of many passages would otherwise win by chance alone.
_FOR_THEIR_NUMBER = 0.7
# A bare "I see." is near to all small talk, and must not bring back the post before it.
_FOR_A_BARE_REPLY, _BARE_TERMS = 3.0, 8


class PassageIndex:
    """Rows are only added. A memory that changes gets new ones, and its old ones are dead."""

    def __init__(self) -> None:
        self.owner = Column(np.int32)
        """The memory's row in the segment."""
        self.number = Column(np.int32)
        self.in_reply = Column(np.bool_)
        self.script = Column(np.uint8)
        self.bareness = Column(np.float32)
        """From 1 for a reply with no terms, to 0 for one that tells something, or a post."""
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

    def add(self, owners: Sequence[int], memories: Sequence[Features]) -> None:
        passages = [passage for each in memories for passage in each.passages]
        if not passages:
            return
        vectors = np.array([passage.vector for passage in passages], np.float32)
        documents = [document for each in memories for document in each.passage_documents]
        start = len(self)
        if not start:
            self.sketch.codes.widen(vectors.shape[1])
        for column in self._columns:
            column.add_zeros(len(vectors))
        rows = np.arange(start, len(self))
        self.owner.values[rows] = np.repeat(owners, [len(each.passages) for each in memories])
        self.number.values[rows] = [n for each in memories for n in range(len(each.passages))]
        self.in_reply.values[rows] = [passage.in_reply for passage in passages]
        self.script.values[rows] = [script for each in memories for script in each.passage_scripts]
        counts = np.array(list(map(term_count, documents)))
        bareness = np.maximum(1 - counts / _BARE_TERMS, 0) * self.in_reply.values[rows]
        on_its_side = [count for each in memories for count in _on_each_side(each.passages)]
        self.bareness.values[rows] = bareness
        self.handicap.values[rows] = (
            _FOR_THEIR_NUMBER * np.log(on_its_side) + _FOR_A_BARE_REPLY * bareness
        )
        self.alive.values[rows] = True
        self.word_count.values[rows] = counts
        self.sketch.write(rows, vectors)
        self.words.add(rows.tolist(), documents)

    def drop(self, owners: Mask) -> None:
        gone = owners[self.owner.values] & self.alive.values
        if gone.any():
            self.words.drop(gone)
            self.sketch.erase(gone)
            self.alive.values[gone] = self.word_count.values[gone] = 0


def _on_each_side(passages: Sequence[Passage]) -> list[int]:
    """For each of a memory's passages, how many its post or its reply has."""
    in_reply = sum(passage.in_reply for passage in passages)
    return [in_reply if passage.in_reply else len(passages) - in_reply for passage in passages]
