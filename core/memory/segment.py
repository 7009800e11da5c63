"""One character's memories in one scope, as matrices in memory. It holds no text."""

from collections.abc import Collection, Sequence

import numpy as np

from emorag.core.arrays import Floats, Indices, Mask, unit
from emorag.core.emotion.vector import EMOTIONS
from emorag.core.memory.column import Column
from emorag.core.memory.memory import Encoding, StoredMemory


class Segment:
    """Rows are in the order of their ids. Not thread-safe: the bank uses one thread."""

    def __init__(self, dimensions: int) -> None:
        self.ids = Column(np.int64)
        self.alive = Column(np.bool_)
        self.semantic = Column(np.float32, dimensions)
        self.emotion_direction = Column(np.float32, len(EMOTIONS))
        self._columns = (self.ids, self.alive, self.semantic, self.emotion_direction)

    def __len__(self) -> int:
        return len(self.ids.values)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._columns)

    def reserve(self, extra_rows: int) -> None:
        for column in self._columns:
            column.reserve(extra_rows)

    def put(self, memories: Sequence[StoredMemory]) -> None:
        """Append new memories and overwrite changed ones. They must come in the order of ids."""
        if not memories:
            return
        ids = np.array([stored.id for stored in memories])
        new = ids[ids > self.ids.values[-1]] if len(self) else ids
        for column in self._columns:
            column.extend(np.zeros((len(new), *column.values.shape[1:]), column.values.dtype))
        self.ids.values[len(self) - len(new) :] = new
        rows = self.positions(ids.tolist())
        self.alive.values[rows] = True
        self.semantic.values[rows] = np.stack([stored.encoding.semantic for stored in memories])
        emotions = np.stack([stored.encoding.emotion for stored in memories])
        self.emotion_direction.values[rows] = unit(emotions)

    def keep_only(self, ids: Sequence[int]) -> None:
        gone = self.alive.values & ~np.isin(self.ids.values, ids)
        for column in self._columns[1:]:
            column.values[gone] = 0

    def positions(self, ids: Collection[int]) -> Indices:
        """The rows of those ids that are here."""
        wanted = np.fromiter(ids, np.int64, len(ids))
        rows = np.searchsorted(self.ids.values, wanted)
        inside = rows < len(self)
        return np.asarray(rows[inside][self.ids.values[rows[inside]] == wanted[inside]])

    def hidden(self, excluded: Collection[int]) -> Mask:
        mask: Mask = ~self.alive.values
        mask[self.positions(excluded)] = True
        return mask

    def distances(self, query: Encoding, excluded: Collection[int]) -> tuple[Floats, Floats]:
        """The semantic and emotion distance to every row; infinite for hidden ones."""
        semantic = np.sqrt(np.maximum(2 - 2 * (self.semantic.values @ query.semantic), 0))
        emotion = np.maximum(1 - self.emotion_direction.values @ unit(query.emotion), 0)
        hidden = self.hidden(excluded)
        semantic[hidden] = emotion[hidden] = np.inf
        return semantic, emotion
