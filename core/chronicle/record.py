"""One entry of the chronicle: a fact about anyone or anything, a chapter, or an arc of chapters."""

from dataclasses import dataclass, field

from emorag.core.arrays import Floats

CHAPTER, ARC = "chapter", "arc"
PLAYER, PERSON, PLACE, THING, THREAD, SELF = "player", "person", "place", "thing", "thread", "self"
FACT_KINDS = (PLAYER, SELF, PERSON, PLACE, THING, THREAD)
"""A person is anyone whom no player plays, and self is one of the bot's characters."""
MAX_FACT_CHARACTERS, MAX_CHAPTER_CHARACTERS = 300, 2000
MOST_ON_A_SHEET = 16
"""How many facts on one subject a model is shown at once."""


@dataclass(frozen=True)
class Record:
    kind: str
    about: str
    """The subject's name, or the chapter's title."""
    text: str
    began: float
    since: float
    """When the first and the last of its lines were said."""
    conversation: str
    scope: str
    scene: int = 0
    person: str = ""
    """The player whom it is about, if any. Only they and the admins may read it."""
    persona: str = ""
    """Which of that person's personas. It is empty for the person themselves."""
    is_past: bool = False
    """Whether it tells of something that happened, which no later line can make untrue."""
    is_claim: bool = False
    """Whether only another player has said so. The text then starts with their name."""
    is_over: bool = False
    """Whether it closes a thread."""
    by_hand: bool = False
    """Whether a person wrote or corrected it. No model replaces such a record."""
    outdated: bool = False
    """Whether its lines have changed. No prompt holds it until it has been checked again."""
    id: int = 0
    edits: int = 0
    replaces: frozenset[int] = frozenset()
    """All its earlier versions, or all that is folded into it."""
    semantic: Floats | None = field(default=None, compare=False)

    @property
    def is_fact(self) -> bool:
        return self.kind in FACT_KINDS

    @property
    def is_arc(self) -> bool:
        return self.kind == ARC

    @property
    def whole(self) -> str:
        """All its words, as a removal sees them."""
        return f"{self.about}\n{self.text}"
