"""A character's mood in one conversation.

It is worked out from the feelings of the turns that still stand, and never stored, so taking a
turn back takes it out of the mood too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST

HALF_LIFE_SECONDS = 2 * 3600
TURNS_THAT_COUNT = 24
# A feeling takes hold faster than it lets go.
_RISE, _FALL = 0.5, 0.25
_STIRRED = 0.1
_ADJECTIVES = dict(
    zip(
        EMOTIONS,
        ("glad", "trusting", "afraid", "startled", "sad", "disgusted", "angry", "expectant"),
        strict=True,
    )
)


@dataclass(frozen=True)
class Feeling:
    time: float
    scores: Floats


@dataclass(frozen=True)
class Mood:
    baseline: Floats
    course: Sequence[Floats]
    """The mood after each recent turn."""
    now: Floats

    @property
    def stirred(self) -> Floats:
        """How far each emotion is above the baseline, from 0 to 1."""
        return np.asarray(np.maximum(self.now - self.baseline, 0) / (HIGHEST - LOWEST), np.float32)

    def in_words(self) -> str | None:
        """Such as `very afraid and a little sad`, or None at rest."""
        stirred = self.stirred
        phrases = [
            ("very " if stirred[i] > 0.5 else "a little " if stirred[i] < 0.25 else "")
            + _ADJECTIVES[EMOTIONS[i]]
            for i in np.argsort(-stirred)[:2]
            if stirred[i] >= _STIRRED
        ]
        return " and ".join(phrases) or None


def mood_after(feelings: Sequence[Feeling], baseline: Floats, now: float) -> Mood:
    def faded(mood: Floats, seconds: float) -> Floats:
        left: float = 0.5 ** (max(seconds, 0) / HALF_LIFE_SECONDS)
        return baseline + (mood - baseline) * left

    mood, last, course = baseline, now, []
    for feeling in feelings:
        mood = faded(mood, feeling.time - last)
        # A flat turn calms the character to its baseline, not below it.
        gap = np.maximum(feeling.scores, baseline) - mood
        mood = (mood + gap * np.where(gap > 0, _RISE, _FALL)).astype(np.float32)
        last = feeling.time
        course.append(mood)
    return Mood(baseline, course, faded(mood, now - last))
