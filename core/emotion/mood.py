"""A character's mood in one conversation.

It is worked out from the feelings of the turns that still stand, and never stored, so taking a
turn back takes it out of the mood too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST, Feeling
from emorag.core.text.language import Text, in_english

HALF_LIFE_SECONDS = 2 * 3600
TURNS_THAT_COUNT = 24
# A feeling takes hold faster than it lets go.
_RISE, _FALL = 0.5, 0.25
_STIRRED = 0.1
# In the order of `EMOTIONS`.
_PHRASES = (
    (Text("a little glad"), Text("glad"), Text("very glad")),
    (Text("a little trusting"), Text("trusting"), Text("very trusting")),
    (Text("a little afraid"), Text("afraid"), Text("very afraid")),
    (Text("a little startled"), Text("startled"), Text("very startled")),
    (Text("a little sad"), Text("sad"), Text("very sad")),
    (Text("a little disgusted"), Text("disgusted"), Text("very disgusted")),
    (Text("a little angry"), Text("angry"), Text("very angry")),
    (Text("a little expectant"), Text("expectant"), Text("very expectant")),
)


@dataclass(frozen=True)
class Mood:
    baseline: Floats
    course: Sequence[Floats]
    """The mood after each recent turn."""
    now: Floats
    feelings: Sequence[Feeling]
    shares: Floats
    """What is left of each feeling. Together they are how far the mood is above the baseline."""

    @property
    def stirred(self) -> Floats:
        """How far each emotion is above the baseline, from 0 to 1."""
        return np.asarray(np.maximum(self.now - self.baseline, 0) / (HIGHEST - LOWEST), np.float32)

    def stirred_by(self, person: str) -> Floats:
        """The part of that which came from one person's turns."""
        theirs = self.shares[[feeling.person == person for feeling in self.feelings]]
        return np.asarray(theirs.sum(axis=0) / (HIGHEST - LOWEST), np.float32)

    @property
    def words(self) -> Text:
        """Such as `very afraid and a little sad`."""
        phrases = list(map(self._phrase, self._leading()))
        return Text("{items:and}", items=phrases) if phrases else Text("at rest")

    def in_words(self) -> str | None:
        """The same for a model: in English, and None at rest."""
        return in_english(self.words) if self._leading() else None

    def causes(self) -> list[tuple[Text, int | None]]:
        """The mood in words, in parts, each with the id of the line that did most to cause it."""
        phrases: dict[int | None, list[Text]] = {}
        for emotion in self._leading():
            cause = self.feelings[int(self.shares[:, emotion].argmax())].cause
            phrases.setdefault(cause, []).append(self._phrase(emotion))
        return [(Text("{items:and}", items=words), cause) for cause, words in phrases.items()]

    def _leading(self) -> list[int]:
        stirred = self.stirred
        return [i for i in np.argsort(-stirred)[:2].tolist() if stirred[i] >= _STIRRED]

    def _phrase(self, emotion: int) -> Text:
        strength = self.stirred[emotion]
        faint, plain, strong = _PHRASES[emotion]
        return strong if strength > 0.5 else faint if strength < 0.25 else plain


def mood_after(feelings: Sequence[Feeling], baseline: Floats, now: float) -> Mood:
    shares = np.zeros((len(feelings), len(EMOTIONS)), np.float32)
    last, course = now, []
    for turn, feeling in enumerate(feelings):
        shares *= _left_after(feeling.time - last)
        above = shares.sum(axis=0)
        # A flat turn calms the character to its baseline, not below it.
        gap = np.maximum(feeling.scores - baseline, 0) - above
        # Only a rise is a turn's own doing. One that goes along with the mood is not its cause.
        shares *= 1 + _FALL * np.minimum(gap, 0) / np.maximum(above, 1e-6)
        shares[turn] = _RISE * np.maximum(gap, 0)
        last = feeling.time
        course.append(baseline + shares.sum(axis=0))
    shares *= _left_after(now - last)
    return Mood(baseline, course, baseline + shares.sum(axis=0), feelings, shares)


def _left_after(seconds: float) -> float:
    return float(0.5 ** (max(seconds, 0) / HALF_LIFE_SECONDS))
