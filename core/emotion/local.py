"""The default rater: a small head on the multilingual sentence vector. It calls no chat model."""

import asyncio
from collections.abc import Sequence

from emorag.core.arrays import Floats
from emorag.core.emotion.head import EmotionHead
from emorag.core.emotion.rater import Rating, Utterance
from emorag.core.models.embedding.embedder import Embedder

LOCAL = "local"
# A speaker's own words say most about their feeling; what they just heard says the rest.
_CUE_SHARE = 0.25


def answering(own: Floats, cue: Floats) -> Floats:
    """The feeling of someone who answers a line, from the scores of both lines."""
    return (1 - _CUE_SHARE) * own + _CUE_SHARE * cue


class LocalRater:
    def __init__(self, embedder: Embedder) -> None:
        """`embedder` must be the one that the head was trained on."""
        self.embedder = embedder
        self._head: EmotionHead | None = None

    async def scores(self, texts: Sequence[str], vectors: Floats | None = None) -> Floats:
        known = await self.embedder.embed(texts) if vectors is None else vectors
        if self._head is None:
            self._head = await asyncio.to_thread(EmotionHead.load)
        if len(texts) == 1:
            # The head reads a bounded length, so one text costs less than a hop to a thread.
            return self._head.scores(texts, known)
        return await asyncio.to_thread(self._head.scores, texts, known)

    async def rate(self, utterances: Sequence[Utterance]) -> list[Rating]:
        cues = [utterance.cue for utterance in utterances if utterance.cue]
        scores = await self.scores([utterance.text for utterance in utterances] + cues)
        cue_scores = iter(scores[len(utterances) :])
        return [
            Rating(answering(own, next(cue_scores)) if utterance.cue else own, LOCAL)
            for utterance, own in zip(utterances, scores, strict=False)
        ]
