"""Word match. Its statistics come from the given texts alone, so they obey scope."""

from collections.abc import Mapping, Sequence
from itertools import chain
from math import log1p
from typing import Protocol

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.memory.index.column import Column
from emorag.core.memory.index.words import WordIndex

_SATURATION = 1.2
# Low, because in talk a long line is long for having more to tell.
_LENGTH_PENALTY = 0.3
# In a large bank, a word that many texts have is worth next to nothing and takes most of the time.
_ALWAYS_READ, _COMMON_SHARE = 500, 0.05


class Worded(Protocol):
    words: WordIndex
    alive: Column
    word_count: Column

    def __len__(self) -> int: ...


def word_scores(parts: Sequence[Worded], weights: Mapping[int, float]) -> Floats:
    """One score per row of the parts, laid end to end. A word that only one text has gives about 1.

    This is BM25 with rarity squared: chat has many common words, and one rare word outweighs them.
    """
    scores = np.zeros(sum(map(len, parts)), np.float32)
    documents = sum(int(np.count_nonzero(part.alive.values)) for part in parts)
    words = sum(float(part.word_count.values.sum()) for part in parts)
    if not words:
        return scores
    sought = np.array(list(weights), np.uint32)
    postings = [part.words.postings(sought) for part in parts]
    frequency = [0] * len(weights)
    for at, having_it, _ in chain.from_iterable(postings):
        frequency[at] += len(having_it)
    worth = [
        (log1p((documents - having + 0.5) / (having + 0.5)) / log1p(documents)) ** 2
        * weight
        * (_SATURATION + 1)
        for having, weight in zip(frequency, weights.values(), strict=True)
    ]

    too_common = max(_ALWAYS_READ, documents * _COMMON_SHARE)
    start = 0
    for part, pieces in zip(parts, postings, strict=True):
        if read := [piece for piece in pieces if frequency[piece[0]] <= too_common]:
            terms, rows_of_each, counts_of_each = zip(*read, strict=True)
            rows = np.concatenate(rows_of_each, dtype=np.intp)
            counts = np.concatenate(counts_of_each, dtype=np.float32)
            divisor = part.word_count.values.take(rows)
            divisor *= _SATURATION * _LENGTH_PENALTY * documents / words
            divisor += _SATURATION * (1 - _LENGTH_PENALTY)
            divisor += counts
            each_worth = np.array([worth[at] for at in terms], np.float32)
            counts *= each_worth.repeat(list(map(len, rows_of_each)))
            np.add.at(scores[start:], rows, counts / divisor)
        start += len(part)
    return scores
