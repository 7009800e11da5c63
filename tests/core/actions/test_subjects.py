import random

import pytest

from emorag.core.actions.memory.subjects import Subject, meant_by, named
from emorag.core.errors import InputError
from tests.support.journal import entry

NAMES = [
    "Oswin",
    "Oswin's ferry",
    "Lord Aldric Fenn",
    "Éowyn",
    "孙悟空",
    "Мирон",
    "crypt key",
    "🔑",
]
FACTS = [entry("person", name, "is there") for name in NAMES]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("OSWIN", ["Oswin", "Oswin's ferry"]),
        ("Освин", ["Oswin", "Oswin's ferry"]),
        ("ozwin", ["Oswin", "Oswin's ferry"]),
        ("lord fenn", ["Lord Aldric Fenn"]),
        ("eowyn", ["Éowyn"]),
        ("悟空", ["孙悟空"]),
        ("Miron", ["Мирон"]),
        ("Мирона", ["Мирон"]),
        ("Bartholomew", []),
        ("?!", []),
    ],
)
def test_a_subject_is_found_by_any_spelling(typed, found):
    assert [each.about for each in named(FACTS, typed)] == found


def test_any_part_of_a_name_finds_it():
    dice = random.Random(1)
    for name in NAMES * 20:
        word = dice.choice(name.split())
        part = word[: dice.randint(1, len(word))]
        assert name in [each.about for each in named(FACTS, part.upper())], part


def test_a_note_goes_to_a_known_subject_only_where_that_is_sure():
    bram, vey = Subject("person", "Bram Stonewake"), Subject("player", "Vey", "discord:3", "Vey")
    known = [Subject("person", "vey"), bram, Subject("thing", "key ring"), vey]
    assert [meant_by(e, known) for e in ("bram", "Vey", "Bran", "key")] == [bram, vey, None, None]
    with pytest.raises(InputError, match="Bram Stonewake or Bram Holt"):
        meant_by("Bram", [*known, Subject("person", "Bram Holt")])
    with pytest.raises(InputError, match="Several players"):
        meant_by("Vey", [*known, Subject("player", "Vey", "discord:4")])
