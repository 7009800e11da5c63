"""The `negotiated` rater: models agree on the dominant emotion, and the scores follow it."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.negotiation.negotiator import Negotiator
from emorag.core.emotion.negotiation.outcome import Outcome
from emorag.core.emotion.negotiation.task import NEUTRAL
from emorag.core.emotion.rater import Rater, Rating, Utterance
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST, NOTICEABLE
from emorag.core.models.chat import ChatModel

log = logging.getLogger(__name__)

NEGOTIATED = "negotiated"
UNRESOLVED = "unresolved"
CLEAR_LEAD = 0.75


def unsure(scores: Floats) -> bool:
    """Whether no emotion leads clearly. Neutral competes too, at the noticeable score."""
    second, first = np.sort(np.append(scores, NOTICEABLE))[-2:]
    return bool(first - second < CLEAR_LEAD)


def led_by(label: str, scores: Floats) -> Floats:
    """The scores, changed just enough that `label` leads clearly."""
    if label == NEUTRAL:
        return np.clip(scores, LOWEST, NOTICEABLE - CLEAR_LEAD).astype(np.float32)
    # The strongest feeling was misnamed rather than imagined, so the label takes its strength.
    top = min(max(float(scores.max()), NOTICEABLE + CLEAR_LEAD), HIGHEST)
    result = np.clip(scores, LOWEST, top - CLEAR_LEAD).astype(np.float32)
    result[EMOTIONS.index(label)] = top
    return result


def rating_from(outcome: Outcome, earlier: Floats) -> Rating:
    if not outcome.resolved or outcome.label is None:
        return Rating(earlier, UNRESOLVED)
    given = [
        [turn.stance.scores[emotion] for emotion in EMOTIONS]
        for round_ in outcome.rounds
        if round_.agreed == outcome.label
        for turn in round_.turns[-2:]
        if turn.stance and turn.stance.scores
    ]
    scores = np.array(given, dtype=np.float32).mean(axis=0) if given else earlier
    return Rating(led_by(outcome.label, scores), NEGOTIATED)


class NegotiatedRater:
    def __init__(
        self, negotiator: Negotiator, models: Callable[[], Sequence[ChatModel]], local: Rater
    ) -> None:
        """`models` is first called when they are needed, which for most commands is never."""
        self._negotiator = negotiator
        self._models = models
        self._local = local

    async def rate(self, utterances: Sequence[Utterance]) -> list[Rating]:
        local = await self._local.rate(utterances)
        return [
            rating_from(await self.negotiate(utterance), rating.scores)
            for utterance, rating in zip(utterances, local, strict=True)
        ]

    async def negotiate(self, utterance: Utterance) -> Outcome:
        case = await self._negotiator.case(utterance)
        outcome = await self._negotiator.settle(case, self._models())
        if error := next((turn.error for turn in outcome.turns if turn.error), None):
            log.warning("%s Keeping the local scores for this line.", error)
        return outcome
