"""What a recall is asked, and what it finds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from emorag.core.arrays import Floats
from emorag.core.memory.index.terms import (
    name_terms,
    question_share,
    questions,
    term_weights,
    terms,
    word_count,
)
from emorag.core.memory.memory import Encoding, Passage, StoredMemory
from emorag.core.memory.passages import passages_of

# Room for the longest message in English. Each term costs time on the thread that all share.
_READ_CHARACTERS, MOST_TERMS = 10_000, 1000

PINNED, RELATIONSHIP = "pinned", "relationship"
"""The signals of memories that are in a prompt without being ranked."""
LATER = "later"
"""The signal of a later word: how well it matches the memory that it follows."""


class Wording(NamedTuple):
    terms: Mapping[int, float]
    """With their weights, in the order of the text, and without the names of the two who talk."""
    asked: frozenset[int]
    """Those of them that stand in a question."""
    question_share: float
    words: float
    exclaims: bool


@dataclass(frozen=True)
class Query:
    text: str
    encoding: Encoding
    excluded: Collection[int] = ()
    newest: int | None = None
    """Memories with a higher id are hidden."""
    asker: str = ""
    """The name of whoever speaks."""
    author: str = ""
    """Their id, if they are a player."""
    listener: str = ""
    """The names of the character, which a message often has without being about them."""
    context: str = ""
    """What was said just before."""
    mood: Floats | None = None
    """How far the character is stirred above its baseline, from 0 to 1 for each emotion."""

    @cached_property
    def wording(self) -> Wording:
        text = self.text[-_READ_CHARACTERS:]
        names = {*name_terms(self.asker), *name_terms(self.listener)}
        weighted = (pair for pair in term_weights(text).items() if pair[0] not in names)
        own = dict(islice(weighted, MOST_TERMS))
        asked = frozenset(terms(" ".join(questions(text)))) - names
        exclaims = "!" in text or "！" in text
        return Wording(own, asked, question_share(text), word_count(text), exclaims)


@dataclass(frozen=True)
class Hit:
    memory_id: int
    semantic_distance: float
    emotion_distance: float
    signals: Mapping[str, float] = field(default_factory=dict)
    """For `adaptive`, each signal's part of the score."""
    passage: int | None = None
    """Which of a long memory's passages matched best."""
    follows: int | None = None
    """The id of the recalled memory on whose subject this is a later word."""

    @property
    def subject(self) -> float:
        """How well it matches what the message is about."""
        return sum(self.signals.get(name, 0) for name in ("meaning", "words", LATER))


@dataclass(frozen=True)
class Recollection:
    stored: StoredMemory
    hit: Hit

    @property
    def matched(self) -> Passage | None:
        """The part of a long memory that matched."""
        number = self.hit.passage
        return None if number is None else next(iter(passages_of(self.stored)[number:]), None)

    @property
    def passage(self) -> str | None:
        return self.matched.within(self.stored.memory).strip() if self.matched else None
