"""How well each memory matches a message's subject, by meaning and by words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import regex

from emorag.core.arrays import Floats, Indices
from emorag.core.memory.index.pieces import Pieces
from emorag.core.memory.index.terms import term_weights
from emorag.core.memory.query import Query

# The more terms a message has, the more of them match by chance.
_DAMPING = 0.25
_FEW_WORDS = 8
_POINTS_BACK = regex.compile(
    r"(?i)\b(?:it|that|this|those|there|s?he|hi[ms]|her|they|them|their)\b|[他她它这那]|それ|彼"
)


@dataclass(frozen=True)
class Weights:
    """What each signal of the default strategy counts for, in standard deviations of meaning."""

    words: float = 9.0
    context: float = 6.0
    """The words of the lines before a short message that has no subject of its own."""
    own: float = 0.8
    """Against other players' lines."""
    substance: float = 1.0
    """Scales what a memory gains for its length, and loses for only asking."""
    emotion: float = 6.0
    neighbours: float = 0.6

    # These count only as far as the message is a question.
    speaker: float = 2.5
    date: float = 4.0


WEIGHTS = Weights()


@dataclass(frozen=True)
class Match:
    """One value for each memory. A long one is represented by its best passage."""

    meaning: Floats
    """In standard deviations over all that the place may see."""
    words: Floats
    piece: Indices


def standardised(values: Floats) -> Floats:
    """Overwrites the values."""
    values -= values.sum() / len(values)
    values /= (float(values @ values) / len(values)) ** 0.5 + 1e-6
    return values


def match(pieces: Pieces, query: Query, weights: Weights) -> Match:
    meaning = standardised(pieces.products(query.encoding.semantic - pieces.usual_vector()))
    words = pieces.word_scores(_sought(query, weights))
    size = len(pieces.lineup)
    piece = np.arange(size)
    if len(passages := pieces.passages):
        rows, best, handicap = pieces.best_passages(meaning[passages] + words[passages])
        meaning[rows], words[rows], piece[rows] = meaning[best] - handicap, words[best], best
    return Match(meaning[:size], words[:size], piece)


def _sought(query: Query, weights: Weights) -> dict[int, float]:
    own = _scaled(query.wording.terms, weights.words)
    if query.context and _leans_on_context(query):
        return _scaled(term_weights(query.context), weights.context) | own
    return own


def _leans_on_context(query: Query) -> bool:
    """Whether it is short, and either names no subject or points back, as "Where is it?" does."""
    if query.wording.words > _FEW_WORDS:
        return False
    return max(query.wording.terms.values(), default=0) < 1 or bool(_POINTS_BACK.search(query.text))


def _scaled(terms: Mapping[int, float], weight: float) -> dict[int, float]:
    scale = weight / max(sum(terms.values()), 1) ** _DAMPING
    return {term: own * scale for term, own in terms.items()}
