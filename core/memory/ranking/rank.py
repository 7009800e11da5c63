"""Ranks the memories of the segments that a place may see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emorag.core.arrays import Indices
from emorag.core.memory.index.lineup import Lineup
from emorag.core.memory.index.pieces import Pieces
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.query import Hit, Query
from emorag.core.memory.ranking import adaptive, published, subject
from emorag.core.memory.ranking.strategies import PUBLISHED
from emorag.core.memory.ranking.subject import WEIGHTS, Weights


def rank(
    segments: Sequence[Segment], query: Query, strategy: str, k: int, weights: Weights = WEIGHTS
) -> list[Hit]:
    lineup = Lineup(segments)
    if not len(lineup):
        return []
    if strategy not in PUBLISHED:
        pieces = Pieces(lineup)
        match = subject.match(pieces, query, weights)
        rows, signals = adaptive.choose(lineup, query, match, k, weights)
        return hits_at(pieces, query, rows, match.piece[rows], signals)
    rows, semantic, emotion = published.choose(lineup, query, strategy, k)
    hits = list(map(Hit, lineup.ids_at(rows), semantic.tolist(), emotion.tolist()))
    pieces = Pieces(lineup)
    if not np.isin(pieces.owners, rows).any():
        return hits
    # The paper's strategies rank whole memories. A passage is chosen only to be shown.
    shown = pieces.passage_numbers(subject.match(pieces, query, weights).piece[rows])
    return [replace(hit, passage=number) for hit, number in zip(hits, shown, strict=True)]


def hits_at(
    pieces: Pieces,
    query: Query,
    rows: Indices,
    matched: Indices,
    signals: Sequence[dict[str, float]],
) -> list[Hit]:
    """`matched` has the piece by which each row was found."""
    lineup = pieces.lineup
    columns = (
        lineup.ids_at(rows),
        published.distances(lineup.cosines_of(rows, query.encoding.semantic)).tolist(),
        lineup.emotion_distances(query.encoding.emotion, rows).tolist(),
        signals,
        pieces.passage_numbers(matched),
    )
    return list(map(Hit, *columns))
