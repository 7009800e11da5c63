import pytest

from emorag.core.text import first_mention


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
