"""What a recall is asked, and what it finds."""

from collections.abc import Collection, Mapping, Sequence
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
from emorag.core.memory.passages import TO_THE_END, passages_of

# Room for the longest message in English. Each term costs time on the thread that all share.
_READ_CHARACTERS, MOST_TERMS = 10_000, 1000

PINNED, RELATIONSHIP, WHISPERED = "pinned", "relationship", "whispered"
"""The signals of memories that are in a prompt without being ranked."""
LATER = "later"
"""The signal of a later word: how well it matches the memory that it follows."""
CONTEXT, FIRST = "context", "first"
"""The signals for matching the lines before the message, and for being the earliest."""
ONE_WORD = "word"
"""Among the grounds, it stands for the signal `words` where just one is shared."""
WORTH_ROOM = 1.0
"""How well a memory must match the subject to be given room that a prompt has to spare."""


class Said(NamedTuple):
    """A line before the message."""

    text: str
    meaning: Floats | None = None
    """The vector of the memory that holds it, if there is one."""


class Wording(NamedTuple):
    terms: Mapping[int, float]
    """With their weights, in the order of the text, and without the names of the two who talk."""
    asked: frozenset[int]
    """Those of them that stand in a question."""
    question_share: float
    words: float
    exclaims: bool

    @property
    def asks_for_something(self) -> bool:
        """Whether a question in it names a subject, which "How are you?" does not."""
        return any(self.terms.get(term) == 1 for term in self.asked)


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
    before: Sequence[Said] = ()
    """What was said just before, oldest first."""
    mood: Floats | None = None
    """How far the character is stirred above its baseline, from 0 to 1 for each emotion."""
    real_time: bool = True
    """Whether a date in the text may mean the day on which something was played."""
    more: int = 0
    """How many memories from play `adaptive` adds after the k best, for a prompt that has room."""

    @property
    def read(self) -> str:
        """The part of the text whose words count."""
        return self.text[-_READ_CHARACTERS:]

    @cached_property
    def names(self) -> set[int]:
        return {*name_terms(self.asker), *name_terms(self.listener)}

    @cached_property
    def wording(self) -> Wording:
        text, names = self.read, self.names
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
    """Which of its passages matched best."""
    follows: int | None = None
    """The id of the recalled memory on whose subject this is a later word."""
    grounds: Sequence[str] = ()
    """The signals that it really has. The best of poor matches can score well without any."""

    @property
    def subject(self) -> float:
        """How well it matches what the message is about."""
        return sum(self.signals.get(name, 0) for name in ("meaning", "words", CONTEXT, LATER))


@dataclass(frozen=True)
class Recollection:
    stored: StoredMemory
    hit: Hit

    @property
    def matched(self) -> Passage | None:
        """The part of a turn or a long memory that matched."""
        number = self.hit.passage
        return None if number is None else next(iter(passages_of(self.stored)[number:]), None)

    @property
    def passage(self) -> str | None:
        """The text that matched, unless the memory is short enough to be shown whole."""
        if not self.matched or all(each.end == TO_THE_END for each in passages_of(self.stored)):
            return None
        return self.matched.within(self.stored.memory).strip()
