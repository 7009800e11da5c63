"""Ranks the memories of the segments that a place may see."""

from collections.abc import Sequence

import numpy as np

from emorag.core.arrays import unit
from emorag.core.memory import adaptive
from emorag.core.memory.query import Hit, Query
from emorag.core.memory.segment import Segment
from emorag.core.memory.strategies import PUBLISHED

_WEIGHTS = adaptive.Weights()


def rank(
    segments: Sequence[Segment],
    query: Query,
    strategy: str,
    k: int,
    weights: adaptive.Weights = _WEIGHTS,
) -> list[Hit]:
    segments = [segment for segment in segments if len(segment)]
    if not segments:
        return []
    direction = unit(query.encoding.emotion)
    cosine = np.concatenate([s.semantic.values @ query.encoding.semantic for s in segments])
    alike = np.concatenate(
        [s.emotion.values @ direction / s.emotion_length.values for s in segments]
    )
    semantic, emotion = np.sqrt(np.maximum(2 - 2 * cosine, 0)), np.maximum(1 - alike, 0)
    chosen: list[tuple[int, dict[str, float]]]
    if strategy in PUBLISHED:
        hidden = np.concatenate([segment.hidden(query) for segment in segments])
        semantic[hidden] = emotion[hidden] = np.inf
        chosen = [(row, {}) for row in PUBLISHED[strategy](semantic, emotion, k).tolist()]
    else:
        chosen = adaptive.choose(segments, query, cosine, k, weights)
    ids = np.concatenate([segment.ids.values for segment in segments])
    return [
        Hit(int(ids[row]), float(semantic[row]), float(emotion[row]), signals)
        for row, signals in chosen
    ]
