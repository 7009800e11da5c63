from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emorag.core.personality.cause import Heard, find_cause
from emorag.core.personality.drift import BASELINE_ROUNDS, compare, follow, most_varied_first
from tests.support.simulated_drift import simulate

ITEMS = [f"q{number}" for number in range(28)]


class Exact:
    """A character with no noise, whose baseline has been asked once."""

    def __init__(self, shifts=(), items=ITEMS):
        self.before, self.after = {item: [3] for item in items}, {}
        self.shifts, self.asked, self.grown = dict(shifts), 0, 0

    async def ask(self, items, round):
        self.asked += len(items)
        for item in items:
            self.after.setdefault(item, []).append(3 + self.shifts.get(item, 0))

    async def grow_baseline(self, items):
        for item in items:
            if len(self.before[item]) < BASELINE_ROUNDS:
                self.grown += 1
                self.before[item].append(3)


def test_a_worked_comparison():
    found = compare({"a": [1, 2], "b": [2, 3], "c": [5]}, {"a": [3], "b": [3, 4]}, touched=0.5)
    assert (found.shifts, found.shift) == ({"a": 1.5, "b": 1}, 0.625)
    assert (found.repeats, found.noise_share) == (3, 1.25)
    assert found.noise == pytest.approx((3 * 0.5 + 0.4) / 4)


async def test_a_character_that_answers_alike_is_asked_eight_questions():
    character = Exact()
    assert (await follow(character, ITEMS, 28))[0] == "steady"
    assert (character.asked, character.grown) == (8, 0)


async def test_questions_with_no_new_memory_are_not_asked_and_count_as_unmoved():
    assert await follow(Exact(), [], 28) == ("steady", None)
    character = Exact(dict.fromkeys(ITEMS[:7], 2))
    status, found = await follow(character, ITEMS[:7], 28)
    assert (status, found.shift, set(character.after)) == ("drifted", 0.5, set(ITEMS[:7]))


async def test_without_usable_verdicts_it_gives_up_after_one_round():
    character = Exact(items=[])
    assert await follow(character, ITEMS, 28) == ("unsure", None)
    assert character.asked == 28


@settings(derandomize=True)
@given(st.dictionaries(st.sampled_from(ITEMS), st.sets(st.integers(0, 20), max_size=6)))
def test_the_order_has_each_question_with_a_new_memory_once(recalled):
    assert sorted(most_varied_first(recalled)) == sorted(q for q in recalled if recalled[q])


def test_a_question_with_other_memories_comes_before_one_with_the_same():
    assert most_varied_first({"a": {1, 2}, "b": {1, 2}, "c": {3}}) == ["a", "c", "b"]


async def test_false_alarms_are_rare_and_half_a_point_is_found():
    figures = await simulate(noise=0.62, bend=0.1, reports=150)
    assert figures.false_alarms <= 0.05 and figures.found >= 0.9 and figures.answers <= 260


class Recalling:
    """Each question recalls the first three of its memories that are not left out."""

    def __init__(self, ranked, culprits):
        self.ranked, self.culprits, self.noise = ranked, culprits, Random(0)

    def answer(self, item, memories):
        level = 3 + 1.5 * bool(self.culprits & set(memories)) + self.noise.gauss(0, 0.2)
        return Heard(item, frozenset(memories), level)

    async def ask_alone(self, asked):
        return [self.answer(item, [memory]).score for memory, item, _ in asked]

    async def ask_without(self, memories, trial):
        return [
            self.answer(item, [each for each in ranked if each not in memories][:3])
            for item, ranked in self.ranked.items()
        ]

    async def cause(self, heard=None):
        heard = heard or await self.ask_without((), 0)
        before = {item: [3, 3] for item in self.ranked}
        comparison = compare(before, {each.item: [each.score] for each in heard}, 1)
        return await find_cause(self, heard, before, comparison)


async def test_a_constant_companion_is_cleared_and_a_hidden_culprit_is_found():
    ranked = {
        item: [1, 2, 10 + at, 3] if at < 14 else [4, 10 + at] for at, item in enumerate(ITEMS)
    }
    cause = await Recalling(ranked, culprits={2, 3}).cause()
    assert set(cause.memory_ids) == {2, 3} and cause.share > 0.8


async def test_nobody_is_blamed_for_what_no_memory_does_alone():
    heard = [Heard(item, frozenset({1, 2}), 4.5) for item in ITEMS]
    assert await Recalling({item: [1, 2] for item in ITEMS}, culprits=set()).cause(heard) is None
