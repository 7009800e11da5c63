"""Finds what a speaker said later on the subject of a recalled memory, because facts change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emorag.core.arrays import Floats, Mask
from emorag.core.memory.index.features import day_of
from emorag.core.memory.index.lineup import Lineup
from emorag.core.memory.index.pieces import Pieces
from emorag.core.memory.index.segment import NOBODY, Segment
from emorag.core.memory.index.speakers import speaker_of
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.query import LATER, Hit, Query, Recollection
from emorag.core.memory.ranking import subject
from emorag.core.memory.ranking.rank import hits_at
from emorag.core.memory.ranking.strategies import smallest
from emorag.core.memory.ranking.subject import Weights

# Scores are in standard deviations of meaning, as in `adaptive`.
_MOST_FOLLOWED, _WORTH_FOLLOWING = 4, 2.5
# From `_SURELY` on, a line is on the subject whatever its score, and the latest goes first.
_PERHAPS, _SURELY, _FOR_THE_LATEST = 1.5, 6.0, 0.3
_FOR_A_WEAKER_MATCH = 0.3
# A change takes some words to tell. This is the `detail` of about fifteen.
_ENOUGH_DETAIL, _FOR_BREVITY, _FOR_ASKING = 2.8, 2.0, 1.5
_CONTINUED, _CARRIED_OVER, _LONGER_BY = 8, 0.7, 0.3
_ENOUGH_TO_COMPARE = 50
# A memory has more words than a question has, and so more that match by chance.
_WEIGHTS = Weights(words=6.0)


class _Found(NamedTuple):
    row: int
    score: float
    piece: int
    follows: int


def worth_following(recalled: Sequence[Recollection]) -> list[Recollection]:
    """The best matches among those that someone said, or that have a time."""
    found = [
        each
        for each in recalled
        if each.hit.subject >= _WORTH_FOLLOWING
        and (any(speaker_of(each.stored.memory)) or each.stored.memory.time is not None)
    ]
    return sorted(found, key=lambda each: -each.hit.subject)[:_MOST_FOLLOWED]


def later_words(
    segments: Sequence[Segment], query: Query, followed: Sequence[Recollection], most: int
) -> list[Hit]:
    """The most likely first. Some may have been recalled in their own right too."""
    lineup = Lineup(_talk_of(segments, followed))
    pieces, detail = Pieces(lineup), lineup.joined(lambda s: s.detail.values)
    usable = _FOR_BREVITY * np.minimum(detail - _ENOUGH_DETAIL, 0)
    usable -= _FOR_ASKING * lineup.joined(lambda s: s.only_asks.values)
    taken = [*query.excluded, *(each.stored.id for each in followed)]
    usable[lineup.hidden(replace(query, excluded=taken))] = -np.inf
    strongest = max(followed[0].hit.subject, _SURELY)

    matches = [subject.match(pieces, _as_query(each, query), _WEIGHTS) for each in followed]
    found: list[_Found] = []
    for each, match in zip(followed, matches, strict=True):
        score = np.minimum(match.meaning + match.words, _SURELY)
        score = np.where(_since(lineup, each.stored), score, np.float32(-np.inf))
        _carry_over(lineup, score, detail)
        score += usable
        score -= _FOR_A_WEAKER_MATCH * (strongest - each.hit.subject)
        rows = np.flatnonzero(score >= _PERHAPS)
        cost = np.full(len(score), np.inf, np.float32)
        cost[rows] = -score[rows] - np.linspace(0, _FOR_THE_LATEST, len(rows))
        rows, repeats = lineup.best_first(cost, most, match.in_reply)
        found += (
            _Found(row, -float(cost[row]), int(match.piece[row]), each.stored.id)
            for row in rows[~repeats][:most].tolist()
        )
    best: dict[int, _Found] = {}
    for one in sorted(found, key=lambda one: -one.score):
        best.setdefault(one.row, one)
    return _hits(pieces, query, list(best.values())[:most]) if best else []


def _hits(pieces: Pieces, query: Query, found: Sequence[_Found]) -> list[Hit]:
    rows, scores, matched, followed = zip(*found, strict=True)
    hits = hits_at(pieces, query, np.array(rows), np.array(matched), [{LATER: s} for s in scores])
    return [replace(hit, follows=each) for hit, each in zip(hits, followed, strict=True)]


def promoted(recalled: Sequence[Recollection], later: Sequence[Hit]) -> list[Recollection]:
    """A weak match that is also a later word counts as much as that, so that a prompt keeps it."""
    scores = {hit.memory_id: hit.subject for hit in later}

    def raised(hit: Hit) -> Hit:
        if hit.memory_id not in scores:
            return hit
        gain = max(scores[hit.memory_id] - hit.subject, 0)
        return replace(hit, signals={**hit.signals, LATER: gain})

    return [replace(each, hit=raised(each.hit)) for each in recalled]


def _talk_of(segments: Sequence[Segment], followed: Sequence[Recollection]) -> Sequence[Segment]:
    """Beside a novel, all of a player's lines seem alike. So they are measured among themselves."""
    speakers = [speaker_of(each.stored.memory) for each in followed]
    own = [s for s in segments if any(s.speakers.same_as(each) for each in speakers)]
    return own if sum(segment.count for segment in own) >= _ENOUGH_TO_COMPARE else segments


def _as_query(recalled: Recollection, query: Query) -> Query:
    """The memory's words, and a meaning half-way to the message, which tells what in it matters."""
    stored, matched = recalled.stored, recalled.matched
    text = matched.within(stored.memory) if matched else stored.memory.text
    vector = matched.vector if matched else stored.encoding.semantic
    return Query(text, replace(stored.encoding, semantic=(vector + query.encoding.semantic) / 2))


def _since(lineup: Lineup, stored: StoredMemory) -> Mask:
    """The memory itself, and what its speaker said after it. An imported log may be older."""
    speaker, day = speaker_of(stored.memory), day_of(stored.memory)

    def part(segment: Segment) -> Mask:
        theirs, days = segment.speakers.same_as(speaker), segment.day.values
        if not theirs:
            return np.zeros(len(segment), np.bool_)
        later: Mask = (days > day) | (~(days < day) & (segment.ids.values >= stored.id))
        later &= segment.spoken_by(theirs) & segment.alive.values
        return later

    return lineup.joined(part)


def _carry_over(lineup: Lineup, score: Floats, detail: Floats) -> None:
    """A short line may only name the subject, and the next one tell the news with a pronoun."""
    rows = smallest(-score, _CONTINUED)
    _, after = lineup.around(rows, 1)
    goes_on = (after != NOBODY) & np.isfinite(score[after])
    rows, after = rows[goes_on], after[goes_on]
    shortfall = np.minimum(detail[after] - detail[rows] - _LONGER_BY, 0)
    carried = _CARRIED_OVER * score[rows] + _FOR_BREVITY * shortfall
    score[after] = np.maximum(score[after], carried)
