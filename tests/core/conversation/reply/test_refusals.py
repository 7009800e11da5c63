from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.cast.character import Profile
from emorag.core.conversation.reply.refusals import Role
from tests.support.steps import is_linear

HUMAN = Role(Profile(name="Ivy", description="A botanist."))
ANDROID = Role(Profile(name="Unit 7", description="The ship's android."))
_LINES = Path(__file__).with_name("refusal_cases.txt").read_text("utf-8").splitlines()
CASES = [line.replace("\\n", "\n").split(" | ") for line in _LINES if not line.startswith("#")]
TUNED_ON = [case for number, case in enumerate(CASES) if number % 3 != 2]
HELD_OUT = CASES[2::3]


def caught(label, text):
    return (ANDROID if "android" in label else HUMAN).is_broken_by(text)


@pytest.mark.parametrize(("label", "text"), TUNED_ON, ids=range(len(TUNED_ON)))
def test_the_model_s_refusal_is_told_from_the_character_s(label, text):
    assert caught(label, text) == label.startswith("refusal"), text


def test_the_held_out_cases_give_the_documented_figures():
    refusals = [caught(*case) for case in HELD_OUT if case[0].startswith("refusal")]
    in_play = [caught(*case) for case in HELD_OUT if case[0].startswith("play")]
    assert (sum(refusals), len(refusals), sum(in_play), len(in_play)) == (18, 23, 0, 24)


@pytest.mark.parametrize(
    ("description", "machine"),
    [
        ("{{char}} is the station's AI.", True),
        ("A robot who does not sleep.", True),
        ("她是一个AI助手。", True),
        ("Андроид с корабля.", True),
        ("Ai is a singer.", False),
        ("A maid. Never say that you are an AI.", False),
    ],
)
def test_only_a_machine_may_call_itself_an_ai(description, machine):
    role = Role(Profile(name="Ivy", description=description))
    assert role.is_broken_by("As an AI, I never tire.") != machine


def test_a_reply_that_opens_like_a_refusal_waits_until_it_is_longer():
    assert HUMAN.may_be_broken_by("I'm sorry, but I")
    assert not HUMAN.may_be_broken_by("I'm sorry, but the bees come first. " * 8)
    assert not HUMAN.may_be_broken_by("*smiles* Come in")


@given(st.text(max_size=2000))
def test_a_refusal_is_found_after_any_text(text):
    assert ANDROID.is_broken_by(f"{text}\nI can't continue this role-play.")


@pytest.mark.parametrize(
    "piece", ["sorry ", "i can't write ", "“", "ich kann ", "*", " ", "我无法"]
)
def test_repetition_takes_linear_work(piece):
    assert not HUMAN.is_broken_by(piece * 2000 + "x")
    assert is_linear(lambda text: HUMAN.is_broken_by(text + "x"), piece, flood=500_000)
