import math

import pytest

from benchmarks.drift import Noise, simulate
from emorag.core.personality.drift import Verdict, compare, decide, level


def rounds(*scores_by_round, batch=None):
    return [
        Verdict(str(item), number, item if batch is None else batch, score)
        for number, scores in enumerate(scores_by_round)
        for item, score in enumerate(scores)
    ]


def test_a_worked_comparison():
    # Every item's two verdicts differ by 1, so each has variance 0.5 and each side's mean 0.5 / 6.
    comparison = compare(rounds([1, 2, 3], [2, 3, 4]), rounds([3, 3, 3], [4, 4, 4]), span=4)
    assert (comparison.before, comparison.shift) == (2.5, 1)
    assert comparison.error == pytest.approx(math.sqrt(2 * 0.5 / 6))
    assert comparison.freedom == pytest.approx(6)
    assert comparison.margin(0.05) == pytest.approx(2.447 * comparison.error, abs=1e-3)


def test_errors_shared_within_a_judges_call_widen_the_interval():
    scores = ([1, 2, 3], [2, 3, 4])
    together = compare(rounds(*scores, batch=0), rounds(*scores, batch=0), span=4)
    assert together.error == pytest.approx(math.sqrt(3) * compare(*[rounds(*scores)] * 2, 4).error)


def test_too_few_verdicts_decide_nothing():
    comparison = compare(rounds([1, 1], [1, 1]), rounds([5, 5], [5, 5]), span=4)
    assert [decide(comparison, 4, last) for last in (False, True)] == [None, "unsure"]
    assert level([]) == (None, None)


def test_false_alarms_are_rare_and_half_a_point_is_found():
    false_alarms, found, _ = simulate(Noise(answer=0.5, judge=0.3), reports=300)
    assert false_alarms <= 0.05
    assert found >= 0.9
