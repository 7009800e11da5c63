"""Applies the paper's strategies to a bank, reading few of its full vectors.

The result is that of a full scan. The sketch gives each memory a distance that it cannot be
nearer than, and only a memory that even then misses the cut is passed over.
"""

import numpy as np

from emorag.core.arrays import Floats, Indices, Mask
from emorag.core.memory.index.lineup import Lineup
from emorag.core.memory.index.sketch import Probe
from emorag.core.memory.query import Query
from emorag.core.memory.ranking.strategies import FIRST_CUT, PUBLISHED, smallest

SKETCH_FROM = 4_000
"""With fewer rows than this, the extra steps cost more than they save."""


def choose(lineup: Lineup, query: Query, strategy: str, k: int) -> tuple[Indices, Floats, Floats]:
    """The best rows, with their semantic and emotion distances."""
    hidden = lineup.hidden(query)
    emotion = lineup.emotion_distances(query.encoding.emotion)
    if len(lineup) < SKETCH_FROM:
        rows = np.flatnonzero(~hidden)
    else:
        rows = _contenders(lineup, query.encoding.semantic, emotion, hidden, strategy, k)
    semantic = distances(lineup.cosines_of(rows, query.encoding.semantic))
    best = PUBLISHED[strategy](semantic, emotion[rows], k)
    return rows[best], semantic[best], emotion[rows[best]]


def distances(cosines: Floats) -> Floats:
    """The Euclidean distances of unit vectors, written over their cosines."""
    cosines *= -2
    cosines += 2
    return np.sqrt(np.maximum(cosines, 0, out=cosines), out=cosines)


def _contenders(
    lineup: Lineup, vector: Floats, emotion: Floats, hidden: Mask, strategy: str, k: int
) -> Indices:
    cost, places = FIRST_CUT[strategy]
    cosines, error = lineup.estimated_cosines(Probe(vector))
    cosines += error
    at_least = cost(distances(cosines), emotion)
    # For `s-s` this writes to `emotion`, though only where it will not be read.
    at_least[hidden] = np.inf
    likely = smallest(at_least, places * k)
    # These fill every place, so whatever must cost more than all of them is out.
    limit = cost(distances(lineup.cosines_of(likely, vector)), emotion[likely]).max(initial=0)
    return np.flatnonzero(at_least <= limit)
