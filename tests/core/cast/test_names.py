import random
from pathlib import Path

import pytest

from emorag.core.cast.character import Profile
from emorag.core.cast.names import Message, mentions_in
from tests.support.steps import is_linear


def named_in(text, cast):
    return list(dict.fromkeys(mention.who for mention in mentions_in(Message(text), cast)))


def cast_of(heading):
    members = (member.partition(" = ") for member in heading.split("; "))
    return [
        Profile(name=name, aliases=more.split(", ") if more else ()) for name, _, more in members
    ]


def read_cases():
    for line in Path(__file__).with_name("name_cases.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            cast = cast_of(line[1:-1])
        elif line and not line.startswith("#"):
            text, _, named = line.partition(" |")
            yield cast, text, [int(n) - 1 for n in named.split()]


CASES = list(read_cases())
CAST = cast_of("Will Turner; School Nurse; Edith Crane; Маша; 孙悟空; İpek; C-3PO")


@pytest.mark.parametrize(("cast", "text", "named"), CASES, ids=[text for _, text, _ in CASES])
def test_a_name_is_found_and_an_ordinary_word_is_not(cast, text, named):
    assert named_in(text, cast) == named


def test_a_full_name_is_found_whatever_is_around_it():
    chance = random.Random(5)
    pieces = [
        "will",
        "Nurse",
        "the",
        "машу",
        "空",
        "ー",
        "'",
        "\n",
        "*",
        "\0",
        "İ",
        "\u0301",
        " ",
        ".",
    ]
    for _ in range(500):
        before, after = ("".join(chance.choices(pieces, k=chance.randint(0, 6))) for _ in range(2))
        who = chance.randrange(len(CAST))
        named = named_in(f"{before}! {CAST[who].name}! {after}", CAST)
        assert who in named
        assert set(named_in(after, [Profile(name=f"{before}x"), *CAST])) <= set(
            range(len(CAST) + 1)
        )


@pytest.mark.parametrize("piece", ["a will ", "the Nurse Joy ", "孙悟", " ", "é", "-", "wills "])
def test_a_long_message_takes_linear_work(piece):
    assert named_in(f"{(piece * 40_000)[:40_000]}. Edith!", CAST)[-1] == 2
    assert is_linear(lambda text: named_in(f"{text}. Edith!", CAST), piece)
