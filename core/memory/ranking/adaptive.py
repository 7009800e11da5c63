"""The default strategy: the subject comes first, and feeling chooses among what is on it.

A question and a remark want different things. A question names whom and when it is about, and its
answer often stands next to the match. So some signals count by how much of the message asks.
"""

import math
from collections.abc import Callable

import numpy as np

from emorag.core.arrays import Floats, Indices, Mask
from emorag.core.emotion.vector import intensities
from emorag.core.memory.index.lineup import Lineup
from emorag.core.memory.index.segment import NOBODY, Segment
from emorag.core.memory.index.speakers import Speaker, Speakers
from emorag.core.memory.index.terms import name_terms
from emorag.core.memory.query import Query
from emorag.core.memory.ranking.dates import period_in
from emorag.core.memory.ranking.strategies import smallest
from emorag.core.memory.ranking.subject import Match, Weights, standardised

# Each pair is for a remark and for a question.
_FOR_DETAIL, _FOR_ASKING, _FOR_NEIGHBOURS = (0.4, 0.7), (1.5, 0.5), (0.3, 1.0)
_SPREADING, _REACH, _MOST_SPREAD, _FOR_AN_ANSWER = 32, 4, 9, 0.6
# Flat text still scores a little.
_NOISE_FLOOR = 0.05
_MOOD_SHARE = 0.3
# With this many terms, a message is half about its feeling and half about its subject.
_OUTBURST_TERMS = 3
_EXCLAIMED, _LESS_IF_ASKED = 4, 0.7
# However charged the message, feeling cannot push clear matches out of this share of the places.
_CLEAR_MATCH, _KEPT_SHARE = 6.0, 0.3


def choose(
    lineup: Lineup, query: Query, match: Match, k: int, weights: Weights
) -> tuple[Indices, list[dict[str, float]]]:
    """The best rows, and the signals of each."""
    asked, subject = query.wording.question_share, match.meaning + match.words
    signals = {"detail": _substance(lineup, asked, weights.substance)}
    nearby = _between(_FOR_NEIGHBOURS, asked) * weights.neighbours
    signals["neighbours"] = _from_neighbours(lineup, subject, nearby)
    signals |= _circumstances(lineup, query, weights)
    cost = -subject
    for values in signals.values():
        cost -= values
    cost[lineup.hidden(query)] = np.inf
    if (emotion := _emotion(lineup, query, weights.emotion)) is not None:
        signals["emotion"] = emotion
        kept = _clear_matches(lineup, cost, subject, k)
        cost -= emotion
        cost[kept] = -np.finfo(np.float32).max / np.arange(1, len(kept) + 1)
    best = _best(lineup, cost, k)
    signals = {"meaning": match.meaning, "words": match.words, **signals}
    columns = (values[best].tolist() for values in signals.values())
    return best, [dict(zip(signals, row, strict=True)) for row in zip(*columns, strict=True)]


def _between(pair: tuple[float, float], asked: float) -> float:
    return pair[0] + asked * (pair[1] - pair[0])


def _best(lineup: Lineup, cost: Floats, k: int) -> Indices:
    """What was said many times in the same words gets one place, unless places are left over."""
    rows, repeats = lineup.best_first(cost, k)
    return rows[repeats.argsort(kind="stable")[:k]]


def _clear_matches(lineup: Lineup, cost: Floats, subject: Floats, k: int) -> Indices:
    if subject.max() < _CLEAR_MATCH:
        return np.empty(0, np.intp)
    best = _best(lineup, cost, k)
    return best[subject[best] >= _CLEAR_MATCH][: math.ceil(_KEPT_SHARE * k)]


def _substance(lineup: Lineup, asked: float, weight: float) -> Floats:
    """Small talk is short, and often only asks."""
    detail, asking = (weight * _between(pair, asked) for pair in (_FOR_DETAIL, _FOR_ASKING))
    return lineup.joined(lambda s: detail * s.detail.values - asking * s.only_asks.values)


def _circumstances(lineup: Lineup, query: Query, weights: Weights) -> dict[str, Floats]:
    signals: dict[str, Floats] = {}
    asked, asker = query.wording.question_share, Speaker(query.author, name_terms(query.asker))
    in_question = query.wording.asked
    named = _spoken(lineup, lambda s: s.named_by(in_question)) if asked else {}
    if named:
        signals["speaker"] = np.float32(asked * weights.speaker) * _joined(lineup, named)
    if any(asker) and (own := _spoken(lineup, lambda s: s.same_as(asker))):
        # Others' lines lose, rather than the asker's gaining, so that canon is not crowded out.
        others = _joined(lineup, {segment: ~rows for segment, rows in own.items()})
        signals["others"] = np.float32(-weights.own * (1 - asked * bool(named))) * others
    if asked and (period := period_in(query.text)):
        within = lineup.joined(lambda s: period.covers(s.day.values))
        signals["date"] = np.float32(asked * weights.date) * within
    return signals


def _spoken(lineup: Lineup, wanted: Callable[[Speakers], list[int]]) -> dict[Segment, Mask]:
    """The wanted speakers' rows, in each segment that has any of them."""
    return {s: s.spoken_by(codes) for s in lineup.segments if (codes := wanted(s.speakers))}


def _joined(lineup: Lineup, masks: dict[Segment, Mask]) -> Mask:
    return lineup.joined(lambda s: masks[s] if s in masks else np.zeros(len(s), np.bool_))


def _from_neighbours(lineup: Lineup, subject: Floats, weight: float) -> Floats:
    """An answer seldom repeats its question's words, so the best matches spread to nearby turns."""
    against = -subject * lineup.joined(lambda s: s.alive.values)
    rows = smallest(against, _SPREADING)
    strength = weight * np.minimum(np.maximum(-against[rows], 0), _MOST_SPREAD)
    # NOBODY indexes the extra place at the end.
    received = np.zeros(len(lineup) + 1, np.float32)
    around = lineup.around(rows, _REACH)
    np.maximum.at(received, around.ravel(), np.tile(strength - strength[-1], len(around)))
    asking = lineup.picked(rows, lambda s, own: s.asks.values[own])
    received[around[1, asking]] += _FOR_AN_ANSWER * strength[asking]
    return received[:NOBODY]


def _emotion(lineup: Lineup, query: Query, weight: float) -> Floats | None:
    felt, wording = intensities(query.encoding.emotion), query.wording
    if query.mood is not None and not wording.question_share:
        felt = np.maximum(felt, _MOOD_SHARE * query.mood)
    weight *= float(felt.max()) - _NOISE_FLOOR
    weight *= _EXCLAIMED if wording.exclaims else 1 - _LESS_IF_ASKED * wording.question_share
    # A bare outburst is about its feeling, and a longer message is about its subject.
    weight /= 1 + (sum(wording.terms.values()) / _OUTBURST_TERMS) ** 3
    if weight <= 0:
        return None
    alike = standardised(lineup.joined(lambda s: s.emotion.values @ felt))
    alike *= weight
    return alike
