"""An inverted index of term hashes that takes appends without a rebuild."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from emorag.core.arrays import Mask

Document: TypeAlias = bytes
"""The terms of one memory, as `packed_terms` gives them."""
Postings: TypeAlias = tuple[int, NDArray[np.int32], NDArray[np.uint8]]
"""Which of the sought terms it is, rows that have it, and how often each does."""


def term_count(document: Document) -> int:
    return len(document) // 4


@dataclass(frozen=True)
class _Block:
    """Postings, sorted by term."""

    terms: NDArray[np.uint32]
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]

    def select(self, chosen: Mask | NDArray[np.intp]) -> "_Block":
        return _Block(self.terms[chosen], self.rows[chosen], self.counts[chosen])

    def sorted(self) -> "_Block":
        return self.select(np.argsort(self.terms, kind="stable"))

    def joined(self, other: "_Block") -> "_Block":
        return _Block(
            np.concatenate([self.terms, other.terms]),
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.counts, other.counts]),
        ).sorted()


class WordIndex:
    """Blocks of like size merge, so there are few of them and a posting is seldom moved."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    @property
    def nbytes(self) -> int:
        return sum(b.terms.nbytes + b.rows.nbytes + b.counts.nbytes for b in self._blocks)

    def add(self, rows: Sequence[int], documents: Sequence[Document]) -> None:
        if not documents:
            return
        lengths = list(map(term_count, documents))
        # A term and its row as one number, so that one sort both orders and counts them.
        pairs = np.frombuffer(b"".join(documents), np.uint32).astype(np.uint64) << 32
        pairs |= np.repeat(np.array(rows, np.uint64), lengths)
        pairs, counts = np.unique(pairs, return_counts=True)
        block = _Block(
            (pairs >> 32).astype(np.uint32),
            pairs.astype(np.int32),
            np.minimum(counts, 255).astype(np.uint8),
        )
        while self._blocks and len(self._blocks[-1].terms) <= 2 * len(block.terms):
            block = self._blocks.pop().joined(block)
        self._blocks.append(block)

    def drop(self, rows: Mask) -> None:
        self._blocks = [block.select(~rows[block.rows]) for block in self._blocks]

    def postings(self, terms: NDArray[np.uint32]) -> list[Postings]:
        """A term's postings can come in several pieces."""
        found = []
        for block in self._blocks:
            starts = block.terms.searchsorted(terms, "left").tolist()
            ends = block.terms.searchsorted(terms, "right").tolist()
            found += [
                (at, block.rows[start:end], block.counts[start:end])
                for at, (start, end) in enumerate(zip(starts, ends, strict=True))
                if start < end
            ]
        return found
