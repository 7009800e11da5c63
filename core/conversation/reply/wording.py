"""A text as its words, so that texts can be compared in any script."""

from collections.abc import Collection
from itertools import accumulate
from typing import TypeAlias

import regex

from emorag.core.removal.sentences import without
from emorag.core.removal.terms import SURE, Term
from emorag.core.text.words import UNSPACED

Phrase: TypeAlias = tuple[str, ...]
Span: TypeAlias = tuple[int, int]

PHRASE_WORDS = 3
# Without spaces, a character stands for half a word. A very long word is read in pieces.
_WORD = regex.compile(
    rf"(?P<half>[[{UNSPACED}\p{{Extended_Pictographic}}]--\p{{P}}])"
    rf"|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]{{1,24}}",
    regex.V1,
)


class Wording:
    def __init__(self, text: str) -> None:
        found = list(_WORD.finditer(text))
        self.text = text
        self.words = [each[0].casefold() for each in found]
        self.starts = [each.start() for each in found]
        self.ends = [each.end() for each in found]
        self._sizes = [0.0, *accumulate(0.5 if each["half"] else 1.0 for each in found)]

    def size(self, first: int = 0, end: int | None = None) -> float:
        """In words, of all or of those from `first` up to `end`."""
        return self._sizes[-1 if end is None else end] - self._sizes[first]

    def phrases(self) -> list[Phrase]:
        """Each run of a few words, at the index of its first."""
        return list(zip(*(self.words[at:] for at in range(PHRASE_WORDS)), strict=False))

    def found_in(self, known: Collection[Phrase]) -> list[bool]:
        """For each word, whether it is part of a known phrase."""
        found = [False] * len(self.words)
        for at, phrase in enumerate(self.phrases()):
            if phrase in known:
                found[at : at + PHRASE_WORDS] = [True] * PHRASE_WORDS
        return found

    def share_in(self, known: Collection[Phrase]) -> float:
        return sum(self.found_in(known)) / max(1, len(self.words))


def without_sentences(text: str, lost: Collection[Span]) -> str:
    """Leaves out the sentences that those spans touch. Quotes and asterisks still pair up."""
    return without(text, [Term(start, end, frozenset(), SURE) for start, end in lost])
