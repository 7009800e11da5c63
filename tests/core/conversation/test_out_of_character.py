import random

import pytest

from emorag.core.conversation.out_of_character import in_character, out_of_character
from tests.support.steps import is_linear


@pytest.mark.parametrize(
    ("text", "kept", "aside"),
    [
        ("I bow. ((lol (really)))", "I bow.", "lol (really)"),
        ("[OOC]: brb\nI bow.", "I bow.", "brb"),
        ("(OOC: back soon) I bow.", "I bow.", "back soon"),
        ("(ooc: back (I hope) soon) I bow.", "I bow.", "back (I hope) soon"),
        ("(ooc: one\ntwo) I bow.", "I bow.", "one\ntwo"),
        ("(ooc brb\nI bow.", "I bow.", "brb"),
        ("((OOC: brb\nI bow.", "I bow.", "brb"),
        ("（（吃饭））我点头", "我点头", "吃饭"),
        ("I bow((brb))", "I bow", "brb"),
        ("I bow.(( brb ))", "I bow.", "brb"),
        ("((\nbrb\n))\nI bow.", "I bow.", "brb"),
        ("((ooc: shorter)) I bow. OOC: be kind :)", "I bow.", "shorter\nbe kind :)"),
        ("((a ((b)))) I bow.", "I bow.", "a ((b))"),
        ("I failed(( ((brb))", "I failed((", "brb"),
        ("I failed ((\nOh well. ((brb))", "I failed ((\nOh well.", "brb"),
        ("((так грустно(( скоро буду)) Киваю.", "Киваю.", "так грустно(( скоро буду"),
        ("*((brb))*", "", "brb"),
        ("*bows*\n*OOC: brb*", "*bows*", "brb"),
    ],
)
def test_an_aside_is_told_from_the_story(text, kept, aside):
    assert (in_character(text), out_of_character(text)) == (kept, aside)


@pytest.mark.parametrize(
    "text",
    [
        "Smooch: (a kiss)",
        "I failed the exam((\nAnd my cat is ill.",
        "I failed the exam ((\nBut my cat is well ))",
        "грустно(( а потом весело))",
        "грустно ((( а потом весело)))",
        "oh no :(( but then :))",
        "весело)) а потом грустно((",
        "((never closed\nI bow.",
        "我没考好（（\n猫也病了",
    ],
)
def test_smileys_and_open_brackets_stay_in_character(text):
    assert (in_character(text), out_of_character(text)) == (text, "")


def test_each_word_is_in_the_story_or_in_an_aside():
    chance = random.Random(6)
    marks = ["((", "))", "(", ")", "[", "]", "（（", "））", " ", "\n", "*", "ooc:", "(ooc "]
    for _ in range(1000):
        words = [f"<{n}>" for n in range(6)]
        text = "".join(word + "".join(chance.choices(marks, k=3)) for word in words)
        both = in_character(text) + out_of_character(text)
        assert [both.count(word) for word in words] == [1] * 6, text


@pytest.mark.parametrize(
    "piece", ["(", "(( ", "a(( ", "(ooc ", "(ooc\n", "((a))", " ", "*", "[ooc ("]
)
def test_a_flood_of_brackets_takes_linear_work(piece):
    assert is_linear(out_of_character, piece)
