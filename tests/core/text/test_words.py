import sys
import unicodedata

import pytest

from emorag.core.text.words import first_mention, fold


@pytest.mark.parametrize(
    ("text", "name", "found"),
    [
        ("Well, HOLMES?", "Holmes", True),
        ("_Holmes_'s pipe", "Holmes", True),
        ("I planned it", "Anne", False),
        ("Maine", "AI", False),
        ("привет, наташа!", "Наташа", True),
        ("Иванов пришёл", "Иван", False),
        ("ねえハルヒさん", "ハルヒ", True),
        ("请问悟空在吗", "悟空", True),
        ("我找Holmes先生", "Holmes", True),
        ("salut zoe", "Zoë", True),
        ("salut Zoe\u0308", "Zoë", True),
    ],
)
def test_names_are_found_in_any_script(text, name, found):
    assert (first_mention(text, [name]) is not None) == found


def test_a_mention_is_placed_past_words_that_only_contain_the_name():
    assert first_mention("Maine rain, AI.", ["ai"]) == 12


def test_no_sign_makes_folded_text_far_longer():
    signs = [
        s for s in map(chr, range(sys.maxunicode)) if len(unicodedata.normalize("NFKC", s)) > 3
    ]
    assert "\ufdfa" in signs
    assert all(len(fold(sign * 4000)) < 4000 for sign in signs)
    assert fold("محمد \ufdfa") == "محمد صلى الله عليه وسلم"
    assert len(fold("б" + "\u0301\u0316" * 4000)) <= 31
