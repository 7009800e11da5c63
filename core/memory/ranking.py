"""Ranks the memories of the segments that a place may see."""

from collections.abc import Sequence

from emorag.core.memory import adaptive, published
from emorag.core.memory.lineup import Lineup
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
    lineup = Lineup(segments)
    if not len(lineup):
        return []
    if strategy in PUBLISHED:
        rows, semantic, emotion = published.choose(lineup, query, strategy, k)
        signals: list[dict[str, float]] = [{} for _ in range(len(rows))]
    else:
        rows, signals = adaptive.choose(lineup, query, k, weights)
        semantic = published.distances(lineup.cosines_of(rows, query.encoding.semantic))
        emotion = lineup.emotion_distances(query.encoding.emotion, rows)
    ids = lineup.picked(rows, lambda segment, own: segment.ids.values[own])
    return list(map(Hit, ids.tolist(), semantic.tolist(), emotion.tolist(), signals))
