"""Tells a real shift on one dimension from noise.

The same questions are asked in rounds, with and without the newer memories. How an item's verdicts
vary from round to round is the noise, of answer and judge together. Rounds go on until the
question is settled, so a steady model pays for few and a noisy one for more.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal, TypeAlias

from scipy.special import stdtrit

Status: TypeAlias = Literal["drifted", "steady", "unsure"]

MIN_ROUNDS = 2
_MAX_ROUNDS, _MAX_ANSWERS = 15, 150
# Nine dimensions share a 5% chance of a false alarm. Most of one's part is kept for the last round.
_ALPHA_LAST, _ALPHA_EARLY = 0.003, 0.0003
_ALPHA_RULED_OUT = 0.01
# As shares of the scale: 0.5 and 0.25 points on a five-point trait.
_SHIFT_TO_FIND, _SMALLEST_DRIFT = 1 / 8, 1 / 16
# A few verdicts that happen to agree must not pass for certainty.
_NOISE_FLOOR = 0.04
_FEWEST_ITEMS = 3


@dataclass(frozen=True)
class Verdict:
    item: str
    round: int
    batch: int
    score: float


@dataclass(frozen=True)
class Comparison:
    before: float
    shifts: Mapping[str, float]
    """By item."""
    error: float
    freedom: float
    noise: float
    """The standard deviation of one verdict."""

    @property
    def shift(self) -> float:
        return fmean(self.shifts.values())

    def margin(self, alpha: float = _ALPHA_LAST) -> float:
        return float(stdtrit(self.freedom, 1 - alpha / 2)) * self.error


def max_rounds(items: int) -> int:
    return max(MIN_ROUNDS, min(_MAX_ROUNDS, math.ceil(_MAX_ANSWERS / items)))


def by_item(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    grouped = defaultdict(list)
    for verdict in verdicts:
        grouped[verdict.item].append(verdict)
    return grouped


def mean_score(verdicts: Iterable[Verdict]) -> float:
    return fmean(verdict.score for verdict in verdicts)


def level(verdicts: Sequence[Verdict]) -> tuple[float | None, float | None]:
    """The mean of the batch means, as in the paper, and a 95% margin from the items' spread."""
    batches = defaultdict(list)
    for verdict in verdicts:
        batches[verdict.round, verdict.batch].append(verdict)
    items = [mean_score(repeats) for repeats in by_item(verdicts).values()]
    if len(items) < 2:
        return (items[0] if items else None), None
    margin = float(stdtrit(len(items) - 1, 0.975)) * stdev(items) / math.sqrt(len(items))
    return fmean(map(mean_score, batches.values())), margin


def compare(before: Iterable[Verdict], after: Iterable[Verdict], span: float) -> Comparison | None:
    """None if too few items have repeated verdicts on both sides."""
    old, new = by_item(before), by_item(after)
    items = [item for item in old if min(len(old[item]), len(new.get(item, ()))) >= MIN_ROUNDS]
    if len(items) < _FEWEST_ITEMS:
        return None
    sides = [[side[item] for item in items] for side in (old, new)]
    parts = [_variance_of_mean(side, _NOISE_FLOOR * span) for side in sides]
    variance = sum(part for part, _ in parts)
    spreads = [_variance(repeats) for side in sides for repeats in side]
    return Comparison(
        before=fmean(mean_score(old[item]) for item in items),
        shifts={item: mean_score(new[item]) - mean_score(old[item]) for item in items},
        error=math.sqrt(variance),
        freedom=variance**2 / sum(part**2 / freedom for part, freedom in parts),
        noise=math.sqrt(fmean(spreads)),
    )


def _variance(repeats: Sequence[Verdict]) -> float:
    mean = mean_score(repeats)
    return sum((verdict.score - mean) ** 2 for verdict in repeats) / (len(repeats) - 1)


def _variance_of_mean(items: Sequence[Sequence[Verdict]], floor: float) -> tuple[float, int]:
    """With its degrees of freedom. Errors of one judge's call may be shared, so they add up."""
    calls: defaultdict[tuple[int, int], float] = defaultdict(float)
    least = 0.0
    for repeats in items:
        mean, count = mean_score(repeats), len(repeats)
        weight = 1 / (len(items) * math.sqrt(count * (count - 1)))
        least += floor**2 / (len(items) ** 2 * count)
        for verdict in repeats:
            calls[verdict.round, verdict.batch] += weight * (verdict.score - mean)
    freedom = len(calls) - len({batch for _, batch in calls})
    return max(sum(error**2 for error in calls.values()), least), freedom


def decide(comparison: Comparison | None, span: float, last_round: bool) -> Status | None:
    """None asks for another round."""
    if comparison is not None:
        size = abs(comparison.shift)
        margin = comparison.margin(_ALPHA_LAST if last_round else _ALPHA_EARLY)
        if size >= max(margin, _SMALLEST_DRIFT * span):
            return "drifted"
        if size + comparison.margin(_ALPHA_RULED_OUT) < _SHIFT_TO_FIND * span:
            return "steady"
    return "unsure" if last_round else None
