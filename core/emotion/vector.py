"""The emotion vector: Plutchik's eight emotions, each scored from 1 to 10."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.text.language import Text

EMOTIONS = ("joy", "acceptance", "fear", "surprise", "sadness", "disgust", "anger", "anticipation")
NEUTRAL = "neutral"
FEELINGS = (*EMOTIONS, NEUTRAL)
"""What a memory can be filed under. The database stores a position in this."""
FEELING_NAMES = {
    "joy": Text("joy"),
    "acceptance": Text("acceptance"),
    "fear": Text("fear"),
    "surprise": Text("surprise"),
    "sadness": Text("sadness"),
    "disgust": Text("disgust"),
    "anger": Text("anger"),
    "anticipation": Text("anticipation"),
    NEUTRAL: Text("neutral"),
}
COLOURS = ("#d9a400", "#6aa833", "#14795a", "#1ba3c6", "#2f55b5", "#8b4bb0", "#cf3434", "#e67817")
LOWEST = 1.0
HIGHEST = 10.0
# Below this a score is background noise rather than a feeling worth naming.
NOTICEABLE = 2.5


def intensities(scores: Floats) -> Floats:
    """Scores rescaled so that 0 is absent and 1 is as strong as it gets."""
    return np.asarray((scores - LOWEST) / (HIGHEST - LOWEST), dtype=np.float32)


def by_name(scores: Floats) -> dict[str, float]:
    return {name: round(float(score), 2) for name, score in zip(EMOTIONS, scores, strict=True)}


def describe(scores: Floats) -> Text:
    """The two strongest noticeable emotions, such as `fear 7, surprise 4`."""
    strongest = np.argsort(-scores, kind="stable")[:2]
    named = [
        Text("{emotion} {score:.0f}", emotion=FEELING_NAMES[EMOTIONS[i]], score=float(scores[i]))
        for i in strongest
        if scores[i] >= NOTICEABLE
    ]
    return Text("{items:list}", items=named) if named else FEELING_NAMES[NEUTRAL]


def feeling_of(scores: Floats) -> str:
    """The strongest emotion, if it is noticeable."""
    return EMOTIONS[int(scores.argmax())] if scores.max() >= NOTICEABLE else NEUTRAL


def leading_shares(rows: Sequence[Floats]) -> dict[str, float]:
    """The share of the rows in which each emotion is the strongest, and noticeable."""
    leading = Counter(map(feeling_of, rows))
    return {name: leading[name] / max(len(rows), 1) for name in EMOTIONS}


@dataclass(frozen=True)
class Feeling:
    time: float
    scores: Floats
    person: str = ""
    """Whose turn it was."""
    cause: int | None = None
    """The id of the line that was answered."""


class Exchange(NamedTuple):
    memory_id: int
    time: float | None
    scores: Floats
    """What the character felt."""
    aimed_elsewhere: bool = False
    """Whether its hard feelings were for someone else, as when it took the player's side."""
