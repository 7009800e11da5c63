"""Ranks the memories of the segments that a place may see."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from emorag.core.memory.memory import Encoding
from emorag.core.memory.segment import Segment
from emorag.core.memory.strategies import PUBLISHED


@dataclass(frozen=True)
class Query:
    text: str
    encoding: Encoding
    excluded: Collection[int] = ()


@dataclass(frozen=True)
class Hit:
    memory_id: int
    semantic_distance: float
    emotion_distance: float
    signals: Mapping[str, float] = field(default_factory=dict)


def rank(segments: Sequence[Segment], query: Query, strategy: str, k: int) -> list[Hit]:
    if not segments:
        return []
    distances = [segment.distances(query.encoding, query.excluded) for segment in segments]
    semantic, emotion = (np.concatenate(parts) for parts in zip(*distances, strict=True))
    ids = np.concatenate([segment.ids.values for segment in segments])
    return [
        Hit(int(ids[row]), float(semantic[row]), float(emotion[row]))
        for row in PUBLISHED[strategy](semantic, emotion, k)
    ]
