"""Words that a character can only have learnt from one person.

A reply to someone else may repeat what that person said. Such a reply is the other player's story
too, so erasure blanks the borrowed words rather than dropping it.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import regex

from emorag.core.text import UNSPACED

_RUN = regex.compile(rf"([{UNSPACED}]+)|[\w--[{UNSPACED}]]{{4,}}", regex.V1)
_GRAM = 3


@dataclass(frozen=True)
class Said:
    time: float
    text: str


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Words of four letters or more; in scripts without spaces, each three characters."""
    for run in _RUN.finditer(text):
        if run[1]:
            yield from ((at, at + _GRAM) for at in range(run.start(), run.end() - _GRAM + 1))
        else:
            yield run.span()


def _words(text: str) -> set[str]:
    return {text[start:end].casefold() for start, end in _spans(text)}


def own_words(theirs: Iterable[Said], known: Iterable[str], replies: Iterable[Said]) -> set[str]:
    """Their words that are not in `known` text, and that no character had used before them."""
    first_use: dict[str, float] = {}
    for said in sorted(theirs, key=lambda said: -said.time):
        first_use |= dict.fromkeys(_words(said.text), said.time)
    own = set(first_use)
    for text in known:
        own -= _words(text)
    for said in replies:
        own -= {word for word in _words(said.text) & own if said.time < first_use[word]}
    return own


def blanked(text: str, words: Collection[str]) -> str:
    letters = list(text)
    for start, end in _spans(text):
        if text[start:end].casefold() in words:
            letters[start:end] = "\0" * (end - start)
    return regex.sub("\0+", "…", "".join(letters))
