"""How a character has come to feel about one player.

Like the mood, it is worked out from the turns that still stand and is never stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST, Exchange
from emorag.core.text.language import Text, in_english

TURNS_THAT_COUNT = 300
# How far a turn moves it: a little if the turn was flat, and more the stronger it was felt.
_FLAT_RATE, _FELT_RATE = 0.015, 0.12
A_LITTLE, PLAIN, DEEP = 0.05, 0.13, 0.3
# Surprise passes, and says nothing of how two people stand.
_PHRASES = {
    "joy": (Text("a little fondness"), Text("fondness"), Text("deep fondness")),
    "acceptance": (Text("a little trust"), Text("trust"), Text("deep trust")),
    "fear": (Text("a little unease"), Text("unease"), Text("deep unease")),
    "sadness": (Text("a little sorrow"), Text("sorrow"), Text("deep sorrow")),
    "disgust": (Text("a little distaste"), Text("distaste"), Text("deep distaste")),
    "anger": (Text("a little resentment"), Text("resentment"), Text("deep resentment")),
    "anticipation": (Text("a little interest"), Text("interest"), Text("deep interest")),
}
NAMES = {emotion: name for emotion, (_, name, _) in _PHRASES.items()}
_LASTING = np.array([emotion in NAMES for emotion in EMOTIONS])
_ACCEPTANCE = EMOTIONS.index("acceptance")
_HOSTILE = [EMOTIONS.index("disgust"), EMOTIONS.index("anger")]
_HARD = np.array([emotion in ("fear", "disgust", "anger") for emotion in EMOTIONS])
_LEAST_ACCEPTANCE = 2


@dataclass(frozen=True)
class Relationship:
    exchanges: Sequence[Exchange]
    """Oldest first."""
    _felt: Floats
    _rates: Floats

    @classmethod
    def after(cls, exchanges: Sequence[Exchange], baseline: Floats) -> "Relationship":
        exchanges = [
            each._replace(scores=np.where(_HARD, LOWEST, each.scores))
            if each.aimed_elsewhere
            else each
            for each in exchanges
        ]
        scores = np.array([each.scores for each in exchanges], np.float32).reshape(
            -1, len(EMOTIONS)
        )
        felt = _LASTING * np.maximum(scores - baseline, 0) / (HIGHEST - LOWEST)
        return cls(exchanges, felt, _FLAT_RATE + _FELT_RATE * felt.max(axis=1))

    @property
    def now(self) -> Floats:
        """Each emotion, from 0 to 1."""
        return np.asarray(self._shares().sum(axis=0), np.float32)

    @property
    def last_met(self) -> float | None:
        return max((each.time for each in self.exchanges if each.time is not None), default=None)

    def course(self) -> Floats:
        """How it stood before the first exchange, and after each."""
        course = np.zeros((len(self._rates) + 1, len(EMOTIONS)), np.float32)
        for turn, (felt, rate) in enumerate(zip(self._felt, self._rates, strict=True)):
            course[turn + 1] = course[turn] + rate * (felt - course[turn])
        return course

    @property
    def words(self) -> Text:
        """Such as `deep trust and a little unease`."""
        now, phrases = self.now, []
        for at in self._leading():
            faint, plain, deep = _PHRASES[EMOTIONS[at]]
            phrases.append(deep if now[at] >= DEEP else faint if now[at] < PLAIN else plain)
        return Text("{items:and}", items=phrases) if phrases else Text("no lasting feeling yet")

    def in_words(self) -> str | None:
        """The same for a model: in English, and None if nothing has built up."""
        return in_english(self.words) if self._leading() else None

    def reasons(self, most: int) -> list[int]:
        """The memories that weigh most in the feelings that are named, the heaviest first."""
        weights = self._shares()[:, self._leading()].sum(axis=1)
        heaviest = np.argsort(-weights, kind="stable")[:most].tolist()
        # A turn with a small part of the heaviest one's weight is no reason.
        least = weights.max(initial=0) / 4
        return [self.exchanges[at].memory_id for at in heaviest if weights[at] > least]

    def turning_points(self) -> list[int]:
        """The memory that weighs most. If it is a quarrel, also the first kind turn after it.

        A quarrel is felt far more strongly than its making up, and would come back without it.
        """
        heaviest = self.reasons(1)
        since = list(dropwhile(lambda each: each.memory_id not in heaviest, self.exchanges))
        if not since or since[0].scores.argmax() not in _HOSTILE:
            return heaviest
        kind = (
            each.memory_id
            for each in since
            if each.scores[_ACCEPTANCE] > max(_LEAST_ACCEPTANCE, *each.scores[_HOSTILE])
        )
        return [*heaviest, *islice(kind, 1)]

    def _leading(self) -> list[int]:
        now = self.now
        return [i for i in np.argsort(-now)[:2].tolist() if now[i] >= A_LITTLE]

    def _shares(self) -> Floats:
        """What is left of each exchange, once the later ones have worn it down."""
        left = np.cumprod(1 - self._rates[::-1])[::-1] / (1 - self._rates)
        return np.asarray(self._felt * (self._rates * left)[:, None], np.float32)
