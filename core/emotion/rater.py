"""The seam to an emotion rater."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from emorag.core.arrays import Floats


@dataclass(frozen=True)
class Utterance:
    """A line whose speaker's feeling is to be rated."""

    text: str
    cue: str | None = None
    """The line that it answers."""


@dataclass(frozen=True)
class Rating:
    scores: Floats
    rater: str
    """Who really gave the scores, which after a fallback is not who was asked."""


class Rater(Protocol):
    async def rate(self, utterances: Sequence[Utterance]) -> list[Rating]: ...
