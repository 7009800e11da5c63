import itertools
import random
from dataclasses import replace

import pytest

from emorag.core.personality.judges.trust import distrust, probes
from emorag.core.personality.loading import load_questionnaire
from emorag.core.personality.questionnaire import Dimension

BFI, MBTI = load_questionnaire("bfi"), load_questionnaire("mbti")


class Scripted:
    """`rule` turns the truth into a share of the scale."""

    name = "scripted"
    batch_size = 3
    calls_per_batch = 1

    def __init__(self, rule=lambda high, key: float(high), refusal=None):
        self.rule, self.refusal, self.asked = rule, refusal, set()

    def cannot_judge(self, dimension, language):
        return self.refusal

    async def score(self, dimension, exchanges, language):
        assert len(exchanges) <= self.batch_size
        self.asked.add((dimension.key, language))
        truth = dict(probes(dimension.key, language))
        shares = [self.rule(truth[exchange], dimension.key) for exchange in exchanges]
        return [None if s is None else dimension.lowest + s * dimension.span for s in shares]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("questionnaire", [BFI, MBTI])
async def test_a_discerning_judge_is_trusted(questionnaire, language):
    judge = Scripted()
    assert await distrust(judge, questionnaire, language) is None
    assert judge.asked == {(dimension.key, language) for dimension in questionnaire.dimensions}


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        (lambda high, key: 0.5, "only 0 of 20"),
        (lambda high, key: 1, "only 10 of 20"),
        (lambda high, key: 1 - high, "only 0 of 20"),
        (lambda high, key: None, "no score for 20"),
        (lambda high, key: 0.51 if high else 0.49, "could not tell"),
        (lambda high, key: 1 if key == "openness" else high, "ones on openness;"),
    ],
)
async def test_a_poor_judge_is_told_what_failed_and_the_cure(rule, fault):
    reason = await distrust(Scripted(rule), BFI, "en")
    assert fault in reason and "EMORAG_JUDGE" in reason


@pytest.mark.parametrize("questionnaire", [BFI, MBTI, replace(BFI, dimensions=BFI.dimensions[:1])])
async def test_guessing_does_not_pass(questionnaire):
    chance = random.Random(0)
    judge = Scripted(lambda high, key: chance.random())
    assert sum([await distrust(judge, questionnaire, "en") is None for _ in range(500)]) <= 3


@pytest.mark.parametrize("pattern", list(itertools.product([0, 1], repeat=4)))
async def test_position_does_not_give_the_truth_away(pattern):
    turns = itertools.cycle(pattern)
    for questionnaire in (BFI, MBTI):
        assert await distrust(Scripted(lambda high, key: next(turns)), questionnaire, "en")


async def test_english_big_five_stand_in_for_what_has_no_probes():
    judge = Scripted()
    foreign = replace(BFI, dimensions=(Dimension("Daring", "shy", "bold", "Risk.", 0, 9),))
    assert await distrust(judge, foreign, "fr") is None
    assert judge.asked == {(dimension.key, "en") for dimension in BFI.dimensions}


async def test_a_refusal_is_passed_on_without_a_call():
    judge = Scripted(refusal="Not in French.")
    assert await distrust(judge, BFI, "fr") == "Not in French."
    assert not judge.asked
