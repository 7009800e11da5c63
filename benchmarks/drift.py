"""False alarms and power of the drift test, by simulation: python -m benchmarks.drift"""

import argparse
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from emorag.core.personality import drift
from emorag.core.personality.drift import Verdict

ITEMS = (10,) * 5 + (15,) * 4
LOWEST, HIGHEST = 1, 5


@dataclass(frozen=True)
class Noise:
    """Standard deviations, in points of a five-point scale."""

    answer: float
    judge: float
    batch: float = 0.2
    """Shared by the verdicts of one judge's call."""
    context: float = 0.1
    """How harmless new memories bend each item, the same way in every round."""
    missing: float = 0.05

    @property
    def total(self) -> float:
        return float(np.linalg.norm([self.answer, self.judge, self.batch]))


def _round(
    random: np.random.Generator, truth: np.typing.NDArray[np.float64], number: int, noise: Noise
) -> list[Verdict]:
    batch = np.arange(len(truth)) % -(-len(truth) // 4)
    own = random.normal(0, np.hypot(noise.answer, noise.judge), len(truth))
    scores = np.clip(truth + own + random.normal(0, noise.batch, 4)[batch], LOWEST, HIGHEST)
    return [
        Verdict(str(item), number, int(batch[item]), float(scores[item]))
        for item in np.flatnonzero(random.random(len(truth)) >= noise.missing)
    ]


def follow(random: np.random.Generator, items: int, shift: float, noise: Noise) -> tuple[bool, int]:
    """Whether one dimension is flagged, and after how many answers."""
    old = random.uniform(2.25, 3.75) - shift / 2 + random.normal(0, 0.4, items)
    new = old + shift + random.normal(0, noise.context, items)
    before, after = _round(random, old, 0, noise), _round(random, new, 0, noise)
    most, span = drift.max_rounds(items), HIGHEST - LOWEST
    for number in range(1, most):
        before += _round(random, old, number, noise)
        after += _round(random, new, number, noise)
        if status := drift.decide(drift.compare(before, after, span), span, number + 1 == most):
            break
    return status == "drifted", items * (number + 1)


def simulate(noise: Noise, reports: int, seed: int = 0) -> tuple[float, float, float]:
    """The share of false reports, the share of shifts found, and answers per unchanged report."""
    random = np.random.default_rng(seed)
    unchanged = [[follow(random, items, 0, noise) for items in ITEMS] for _ in range(reports)]
    return (
        fmean(any(flag for flag, _ in report) for report in unchanged),
        fmean(follow(random, ITEMS[0], (-0.5, 0.5)[n % 2], noise)[0] for n in range(reports)),
        fmean(sum(answers for _, answers in report) for report in unchanged),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1000)
    reports = parser.parse_args().reports
    print("| Noise | False alarms | Shifts of 0.5 found | Answers a report |\n|---|---|---|---|")
    for noise in (Noise(0.25, 0.15), Noise(0.5, 0.3), Noise(0.6, 0.4), Noise(0.8, 0.55)):
        false, found, answers = simulate(noise, reports)
        print(f"| {noise.total:.2f} | {false:.1%} | {found:.1%} | {answers:.0f} |", flush=True)


if __name__ == "__main__":
    main()
