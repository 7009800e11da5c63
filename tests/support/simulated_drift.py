"""A simulated character, whose drift is known, under the real drift test."""

import copy
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

from emorag.core.personality import drift
from emorag.core.personality.loading import load_questionnaire

FORMS = [load_questionnaire(name) for name in ("bfi", "mbti")]
QUESTIONS = [form.items_of(dimension) for form in FORMS for dimension in form.dimensions]
LOWEST, HIGHEST = 1, 5
_SHARED_IN_A_CALL, _MISSING = 0.2, 0.05


@dataclass(frozen=True)
class Verdicts:
    """Whole numbers with heavy tails. `noise` is their standard deviation before rounding."""

    random: Random
    noise: float

    def of_one_call(self, levels: Sequence[float]) -> list[float | None]:
        shared = self.random.gauss(0, _SHARED_IN_A_CALL)
        own = (self.noise**2 - _SHARED_IN_A_CALL**2) ** 0.5
        rounded = (round(level + shared + own * self._heavy_tailed()) for level in levels)
        return [
            None if self.random.random() < _MISSING else min(max(each, LOWEST), HIGHEST)
            for each in rounded
        ]

    def _heavy_tailed(self) -> float:
        """Student's t with four degrees of freedom, scaled to a variance of 1."""
        return float(self.random.gauss(0, 1) / self.random.gammavariate(2, 1) ** 0.5)


class Simulated:
    """One dimension of a character, whose answers lie around a level for each question."""

    def __init__(self, verdicts: Verdicts, items: Sequence[str], rounds: int) -> None:
        random, self._verdicts = verdicts.random, verdicts
        trait = random.uniform(2.25, 3.75)
        self.usual = {item: random.gauss(trait, 0.4) for item in items}
        self.before: defaultdict[str, list[float]] = defaultdict(list)
        self._rounds: Counter[str] = Counter()
        self.answers = self.baseline_answers = 0
        for _ in range(rounds):
            self._grow(items)
        self.begin(self.usual)

    def begin(self, levels: Mapping[str, float]) -> None:
        self._levels = levels
        self.after: defaultdict[str, list[float]] = defaultdict(list)
        self.answers = self.baseline_answers = 0

    async def ask(self, items: Sequence[str], round: int) -> None:
        self.answers += len(items)
        self._add(self.after, items, self._levels)

    async def grow_baseline(self, items: Sequence[str]) -> None:
        self._grow([item for item in items if self._rounds[item] < drift.BASELINE_ROUNDS])

    def _grow(self, items: Sequence[str]) -> None:
        self._rounds.update(items)
        self.baseline_answers += len(items)
        self._add(self.before, items, self.usual)

    def _add(
        self, to: Mapping[str, list[float]], items: Sequence[str], levels: Mapping[str, float]
    ) -> None:
        for start in range(0, len(items), drift.AT_A_TIME):
            some = items[start : start + drift.AT_A_TIME]
            scores = self._verdicts.of_one_call([levels[item] for item in some])
            for item, score in zip(some, scores, strict=True):
                to[item].extend(() if score is None else (score,))

    def fork(self) -> "Simulated":
        other = copy.copy(self)
        other.before, other._rounds = copy.deepcopy(self.before), self._rounds.copy()
        return other

    async def report(self, shift: float, bend: float) -> drift.Status:
        random = self._verdicts.random
        self.begin({item: random.gauss(at + shift, bend) for item, at in self.usual.items()})
        items = random.sample(list(self.usual), len(self.usual))
        return (await drift.follow(self, items, len(items)))[0]


@dataclass(frozen=True)
class Figures:
    false_alarms: float
    found: float
    unsure: float
    answers: float
    baseline_answers: float


async def simulate(
    noise: float, bend: float, reports: int, earlier: int | None = None, seed: int = 0
) -> Figures:
    """`earlier` reports have grown the baseline from one round. Without, it is full grown."""
    verdicts = Verdicts(Random(seed), noise)
    alarms, found, unsure, answers, baseline_answers = [], [], [], 0, 0
    for number in range(reports):
        statuses = []
        for questions in QUESTIONS:
            rounds = drift.BASELINE_ROUNDS if earlier is None else 1
            character = Simulated(verdicts, [item.id for item in questions], rounds)
            for _ in range(earlier or 0):
                await character.report(0, bend)
            found.append(await character.fork().report((-0.5, 0.5)[number % 2], bend) == "drifted")
            statuses.append(await character.report(0, bend))
            answers += character.answers
            baseline_answers += character.baseline_answers
        alarms.append("drifted" in statuses)
        unsure += [status == "unsure" for status in statuses]
    return Figures(
        fmean(alarms), fmean(found), fmean(unsure), answers / reports, baseline_answers / reports
    )
