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
from emorag.core.memory.query import CONTEXT, FIRST, WORTH_ROOM, Query
from emorag.core.memory.ranking.dates import period_in
from emorag.core.memory.ranking.strategies import smallest
from emorag.core.memory.ranking.subject import Match, Weights, standardised

# Each pair is for a remark and for a question.
_FOR_DETAIL, _FOR_ASKING = (0.4, 0.7), (1.5, 0.5)
REACH = 4
_SPREADING, _MOST_SPREAD, _FOR_AN_ANSWER = 32, 9, 0.6
# Flat text still scores a little.
_NOISE_FLOOR = 0.05
_MOOD_SHARE = 0.3
# With this many terms, a message is half about its feeling and half about its subject.
_OUTBURST_TERMS = 3
_EXCLAIMED, _LESS_IF_ASKED = 4, 0.7
# However charged the message, feeling cannot push clear matches out of this share of the places.
_CLEAR_MATCH, _KEPT_SHARE = 5.0, 0.3
BESIDE_THE_FIRST = 0.5


def choose(
    lineup: Lineup, query: Query, match: Match, k: int, weights: Weights
) -> tuple[Indices, list[dict[str, float]]]:
    """The best rows, any `more` that the query wants, and the signals of each."""
    asked, subject = query.wording.question_share, match.total
    signals = {"detail": _substance(lineup, match, asked, weights.substance)}
    if asked:
        signals["neighbours"] = _from_neighbours(lineup, subject, asked * weights.neighbours)
    if begun := query.encoding.about_the_start * weights.first:
        signals[FIRST] = np.float32(begun) * _earliest(lineup, query)
    signals |= _circumstances(lineup, query, match, weights)
    cost = -subject
    for values in signals.values():
        cost -= values
    cost[lineup.hidden(query)] = np.inf
    if (emotion := _emotion(lineup, query, weights.emotion)) is not None:
        signals["emotion"] = emotion
        kept = _clear_matches(lineup, match, cost, k)
        cost -= emotion
        cost[kept] = -np.finfo(np.float32).max / np.arange(1, len(kept) + 1)
    best = _best(lineup, match, cost, k)
    if query.more:
        best = np.concatenate([best, _more(lineup, match, cost, best, query.more)])
    signals = {"meaning": match.meaning, "words": match.words, CONTEXT: match.context, **signals}
    columns = (values[best].tolist() for values in signals.values())
    return best, [dict(zip(signals, row, strict=True)) for row in zip(*columns, strict=True)]


def _between(pair: tuple[float, float], asked: float) -> float:
    return pair[0] + asked * (pair[1] - pair[0])


def _best(lineup: Lineup, match: Match, cost: Floats, k: int) -> Indices:
    """What was said many times in the same words gets one place, unless places are left over."""
    rows, repeats = lineup.best_first(cost, k, match.in_reply)
    return rows[repeats.argsort(kind="stable")[:k]]


def _more(lineup: Lineup, match: Match, cost: Floats, best: Indices, most: int) -> Indices:
    """The next best from play that bear on the message and repeat nothing."""
    wanted = lineup.joined(lambda s: s.spoken_by(s.speakers.players)) & (match.total >= WORTH_ROOM)
    wanted[best] = True
    cost = np.where(wanted, cost, np.float32(np.inf))
    rows, repeats = lineup.best_first(cost, len(best) + most, match.in_reply)
    return rows[~repeats & ~np.isin(rows, best)][:most]


def _clear_matches(lineup: Lineup, match: Match, cost: Floats, k: int) -> Indices:
    subject = match.meaning + match.words
    if subject.max() < _CLEAR_MATCH:
        return np.empty(0, np.intp)
    best = _best(lineup, match, cost, k)
    return best[subject[best] >= _CLEAR_MATCH][: math.ceil(_KEPT_SHARE * k)]


def _substance(lineup: Lineup, match: Match, asked: float, weight: float) -> Floats:
    """Small talk is short, and often only asks. An answer loses nothing for its question."""
    detail, asking = (weight * _between(pair, asked) for pair in (_FOR_DETAIL, _FOR_ASKING))
    only_asks = lineup.joined(lambda s: s.only_asks.values) * ~match.in_reply
    return np.asarray(detail * lineup.joined(lambda s: s.detail.values) - asking * only_asks)


def _earliest(lineup: Lineup, query: Query) -> Floats:
    """1 for the first thing that the asker said, and less for the lines on either side of it."""
    own = _spoken(lineup, lambda s: s.same_as(Speaker(query.author, name_terms(query.asker))))
    met = lineup.joined(lambda s: s.alive.values)
    if query.author or (query.asker and own):
        met = met & _joined(lineup, own)
    # NOBODY indexes the extra place at the end.
    found = np.zeros(len(lineup) + 1, np.float32)
    if len(rows := np.flatnonzero(met)):
        days = np.nan_to_num(lineup.joined(lambda s: s.day.values)[rows], nan=np.inf)
        rows = rows[days == days.min()]
        first = rows[[np.argmin(lineup.ids_at(rows))]]
        found[lineup.around(first, 1)] = BESIDE_THE_FIRST
        found[first] = 1
    return found[:NOBODY]


def _circumstances(
    lineup: Lineup, query: Query, match: Match, weights: Weights
) -> dict[str, Floats]:
    signals: dict[str, Floats] = {}
    asked, asker = query.wording.question_share, Speaker(query.author, name_terms(query.asker))
    in_question = query.wording.asked
    named = _spoken(lineup, lambda s: s.named_by(in_question)) if asked else {}
    if named:
        signals["speaker"] = np.float32(asked * weights.speaker) * _joined(lineup, named)
    if any(asker) and (own := _spoken(lineup, lambda s: s.same_as(asker))):
        # Others' lines lose, rather than the asker's gaining, so that canon is not crowded out.
        others = _joined(lineup, {segment: ~rows for segment, rows in own.items()})
        others = others & ~match.in_reply
        signals["others"] = np.float32(-weights.own * (1 - asked * bool(named))) * others
    if asked and (period := period_in(query.text)):
        within = lineup.joined(lambda s: period.covers(s.day.values))
        if not query.real_time:
            within = within & ~_joined(lineup, _spoken(lineup, lambda s: s.players))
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
    around = lineup.around(rows, REACH)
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
