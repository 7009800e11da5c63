"""Word match. Its statistics come from the given segments alone, so they obey scope."""

from collections.abc import Mapping, Sequence

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.memory.segment import Segment

_SATURATION = 1.2
# Low, because in talk a long line is long for having more to tell.
_LENGTH_PENALTY = 0.3


def bm25(segments: Sequence[Segment], weights: Mapping[int, float]) -> Floats:
    """One score per row of the segments, laid end to end."""
    scores = np.zeros(sum(map(len, segments)), np.float32)
    documents = sum(np.count_nonzero(segment.alive.values) for segment in segments)
    words = sum(float(segment.word_count.values.sum()) for segment in segments)
    if not words:
        return scores
    postings = [list(segment.words.postings(list(weights))) for segment in segments]
    frequency = np.zeros(len(weights))
    for at, rows, _ in (piece for pieces in postings for piece in pieces):
        frequency[at] += len(rows)
    rarity = np.log1p((documents - frequency + 0.5) / (frequency + 0.5))
    worth = (rarity * list(weights.values()) * (_SATURATION + 1)).astype(np.float32)

    start = 0
    for segment, pieces in zip(segments, postings, strict=True):
        own = scores[start : start + len(segment)]
        for at, rows, counts in pieces:
            divisor = segment.word_count.values.take(rows)
            divisor *= _SATURATION * _LENGTH_PENALTY * float(documents / words)
            divisor += _SATURATION * (1 - _LENGTH_PENALTY)
            divisor += counts
            np.add.at(own, rows, worth[at] * counts / divisor)
        start += len(segment)
    return scores
