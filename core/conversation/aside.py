"""Text that a turn is written with, and that no character remembers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

MAX_ASIDE_CHARACTERS = 1000


@dataclass(frozen=True)
class Aside:
    kind: Literal["guidance", "hint", "quote", "forward", "topic", "joining", "context", "earlier"]
    """`topic` and `joining` are reasons to speak unasked. The last two come from an outside app."""
    author: str
    speaker: str
    text: str
    message_id: str | None = None
    line_id: int | None = None
    """The stored line whose text this is."""
    id: int | None = None

    @property
    def holds_for_the_turn(self) -> bool:
        """The others hold for one take, and are never stored."""
        return self.kind not in ("hint", "context", "earlier")

    @property
    def is_from_an_app(self) -> bool:
        return self.kind in ("context", "earlier")


def topic_in(asides: Sequence[Aside]) -> Aside | None:
    return next((aside for aside in asides if aside.kind == "topic"), None)
