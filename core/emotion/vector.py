"""The emotion vector: Plutchik's eight emotions, each scored from 1 to 10."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from emorag.core.arrays import Floats

EMOTIONS = ("joy", "acceptance", "fear", "surprise", "sadness", "disgust", "anger", "anticipation")
LOWEST = 1.0
HIGHEST = 10.0
# Below this a score is background noise rather than a feeling worth naming.
NOTICEABLE = 2.5


def intensities(scores: Floats) -> Floats:
    """Scores rescaled so that 0 is absent and 1 is as strong as it gets."""
    return np.asarray((scores - LOWEST) / (HIGHEST - LOWEST), dtype=np.float32)


def by_name(scores: Floats) -> dict[str, float]:
    return {name: round(float(score), 2) for name, score in zip(EMOTIONS, scores, strict=True)}


def describe(scores: Floats) -> str:
    """The two strongest noticeable emotions, such as `fear 7, surprise 4`."""
    strongest = np.argsort(-scores, kind="stable")[:2]
    named = [f"{EMOTIONS[i]} {scores[i]:.0f}" for i in strongest if scores[i] >= NOTICEABLE]
    return ", ".join(named) or "neutral"


def leading_shares(rows: Sequence[Floats]) -> dict[str, float]:
    """The share of the rows in which each emotion is the strongest, and noticeable."""
    leading = Counter(int(scores.argmax()) for scores in rows if scores.max() >= NOTICEABLE)
    return {name: leading[index] / max(len(rows), 1) for index, name in enumerate(EMOTIONS)}
