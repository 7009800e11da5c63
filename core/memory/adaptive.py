"""The default strategy: facts for a flat message, feelings for a charged one. No model call.

Meaning, words and emotion are each measured in standard deviations over the visible bank, so the
weights mean the same for any embedder and any size of bank.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from emorag.core.arrays import Floats, Indices
from emorag.core.emotion.vector import intensities
from emorag.core.memory.bm25 import bm25
from emorag.core.memory.dates import period_in
from emorag.core.memory.query import Query
from emorag.core.memory.segment import NOBODY, Segment
from emorag.core.memory.strategies import smallest
from emorag.core.memory.terms import asks, name_terms, terms

_POINTS_BACK = regex.compile(
    r"\b(?:it|that|this|those|there|s?he|hi[ms]|her|they|them|their)\b|[他她它这那]|それ|彼",
    regex.I,
)
_ABOUT_SELF = regex.compile(r"\b(?:I|[Mm]y|[Mm]e|[Mm]ine)\b|[我私僕]")
# A message with more terms than this names its own subject.
_FEW_TERMS = 4
# Flat text still scores a little.
_NOISE_FLOOR = 0.05


@dataclass(frozen=True)
class Weights:
    words: float = 0.7
    previous: float = 0.4
    previous_question: float = 0.3
    following: float = 0.2
    speaker: float = 3.0
    date: float = 6.0
    detail: float = 1.0
    emotion: float = 20.0
    mood: float = 0.3
    context: float = 1.0
    kept_for_facts: float = 0.1
    kept_for_facts_if_asked: float = 0.4


def choose(
    segments: Sequence[Segment], query: Query, cosine: Floats, k: int, weights: Weights
) -> list[tuple[int, dict[str, float]]]:
    """The best rows of the segments laid end to end, each with its signals."""
    signals = _fact_signals(segments, query, cosine, weights)
    cost = -np.sum(list(signals.values()), axis=0)
    cost[_joined(segment.hidden(query) for segment in segments) > 0] = np.inf
    rows = smallest(cost, k)
    if (emotion := _emotion(segments, query, weights)) is not None:
        signals["emotion"] = emotion
        # However charged the message, feeling cannot push out the best facts.
        share = weights.kept_for_facts_if_asked if asks(query.text) else weights.kept_for_facts
        rows = _filled(rows[: round(share * k)], cost - emotion, k)
    return [
        (row, {name: float(values[row]) for name, values in signals.items()})
        for row in rows.tolist()
    ]


def _filled(kept: Indices, cost: Floats, k: int) -> Indices:
    cost[kept] = np.inf
    return np.concatenate([kept, smallest(cost, k)])[:k]


def _joined(parts: Iterable[np.typing.ArrayLike]) -> Floats:
    return np.concatenate(list(parts), dtype=np.float32)


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() + 1e-6), dtype=np.float32)


def _fact_signals(
    segments: Sequence[Segment], query: Query, cosine: Floats, weights: Weights
) -> dict[str, Floats]:
    sought = _sought_terms(query, weights)
    meaning = _standardised(cosine)
    words = weights.words * _standardised(bm25(segments, sought))
    signals = {
        "meaning": meaning,
        "words": words,
        "neighbours": _neighbours(segments, meaning + words, weights),
        "detail": weights.detail * np.log1p(_joined(s.word_count.values for s in segments)),
    }
    named = set(sought)
    if asks(query.text) and _ABOUT_SELF.search(query.text):
        named.update(name_terms(query.asker))
    speakers = [segment.spoken_by(named) for segment in segments]
    if any(mask is not None for mask in speakers):
        signals["speaker"] = weights.speaker * _joined(
            np.zeros(len(segment)) if mask is None else mask
            for segment, mask in zip(segments, speakers, strict=True)
        )
    if period := period_in(query.text):
        signals["date"] = weights.date * _joined(period.covers(s.day.values) for s in segments)
    return signals


def _sought_terms(query: Query, weights: Weights) -> dict[int, float]:
    own = dict.fromkeys(terms(query.text), 1.0)
    few = _FEW_TERMS if query.text.isascii() else 3 * _FEW_TERMS
    if weights.context and len(own) <= few and _POINTS_BACK.search(query.text):
        return dict.fromkeys(terms(query.context), weights.context) | own
    return own


def _neighbours(segments: Sequence[Segment], match: Floats, weights: Weights) -> Floats:
    """An answer seldom repeats its question's words, so a match spreads to the turns around it."""
    parts, start = [], 0
    for segment in segments:
        own = match[start : start + len(segment)] * segment.alive.values
        passed_on = own * (weights.previous + weights.previous_question * segment.asks.values)
        before, after = segment.previous.values, segment.following.values
        parts.append(
            passed_on[before] * (before != NOBODY)
            + weights.following * own[after] * (after != NOBODY)
        )
        start += len(segment)
    return _joined(parts)


def _emotion(segments: Sequence[Segment], query: Query, weights: Weights) -> Floats | None:
    felt = intensities(query.encoding.emotion)
    if query.mood is not None:
        felt = np.maximum(felt, weights.mood * query.mood)
    weight = weights.emotion * (float(felt.max()) - _NOISE_FLOOR)
    if weight <= 0:
        return None
    return weight * _standardised(_joined(s.emotion.values @ felt for s in segments))
