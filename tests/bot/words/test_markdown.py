import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emorag.bot.adapters.discord import rendering as discord
from emorag.bot.adapters.telegram import rendering as telegram
from emorag.bot.words import markdown
from tests.loopback.telegram_rules import utf16_length

FAMILY = "👨‍👩‍👧‍👦"
PIECES = [*"*_`~|\\<>[]@#.2 \n好。", "**", "```", "```py\n", "~~", "||", "\n\n", "word", FAMILY]

both = pytest.mark.parametrize("platform", [discord, telegram], ids=["discord", "telegram"])
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
tangles = st.lists(st.sampled_from([*PIECES, "https://a.test/b_c"]), max_size=60).map("".join)


def visible(text):
    return "".join(markdown.parse(text).text.split())


def styles(text):
    styled = markdown.parse(text)
    return [(span.style, styled.text[span.start : span.end]) for span in styled.spans]


@pytest.mark.parametrize(
    ("text", "on_discord"),
    [
        ("snake_case and other_name", None),
        ("**unclosed", None),
        ("<sighs>", None),
        ("[OOC]: brb", None),
        ("<Narrator>\none\ntwo\n\n3. three", None),
        ("* one\n* two", None),
        ("https://a.test/_b_/c_d", None),
        ("2*3*4", r"2\*3\*4"),
        ("* sighs *", r"\* sighs \*"),
    ],
)
def test_odd_text_loses_nothing(text, on_discord):
    assert telegram.render(text) == (text, [])
    assert discord.render(text) == (on_discord or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*nods* and **shouts**", [("italic", "nods"), ("bold", "shouts")]),
        ("*a **b** c*", [("italic", "a b c"), ("bold", "b")]),
        ("***a** b*", [("italic", "a b"), ("bold", "a")]),
        ("她*微笑。*你好", [("italic", "微笑。")]),
        ("_a_ ~~b~~ ||c||", [("italic", "a"), ("strikethrough", "b"), ("spoiler", "c")]),
        ("`*a*`", [("code", "*a*")]),
        ("```py\n  a_b * 2\n```", [("pre", "  a_b * 2")]),
    ],
)
def test_formatting_is_read_and_kept(text, expected):
    assert styles(text) == expected
    assert discord.render(text) == text


@both
@pytest.mark.parametrize(("marker", "style"), [("*", "italic"), ("**", "bold")])
def test_emphasis_closes_and_reopens_between_whole_words(platform, marker, style):
    words = ["well-known,"] * 900
    parts = platform.split(marker + " ".join(words) + marker)
    assert len(parts) > 1
    assert all(styles(part) == [(style, part.strip("*"))] for part in parts)
    assert [word for part in parts for word in part.strip("*").split()] == words


@both
def test_a_fence_reopens_with_its_language_and_indentation(platform):
    lines = [f"    x_{number} = a * b" for number in range(500)]
    parts = platform.split("```python\n" + "\n".join(lines) + "\n```")
    assert len(parts) > 1
    assert all(part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.splitlines()[1:-1]] == lines


@both
@pytest.mark.parametrize("unit", [FAMILY, "🇯🇵", "魔王站在城门前，看着远方。"])
def test_text_without_spaces_is_cut_between_whole_units(platform, unit):
    parts = platform.split(unit * 1500)
    assert "".join(parts) == unit * 1500
    assert len(parts) > 1
    assert not any(part.replace(unit, "") for part in parts)


@both
def test_blank_text_has_no_parts(platform):
    assert platform.split(" \n ") == []


def test_escapes_count_towards_discords_limit():
    assert all(len(discord.render(part)) <= 2000 for part in discord.split("2*3*4 " * 330))


def test_telegram_counts_utf16_and_entities():
    assert all(utf16_length(part) <= 4096 for part in telegram.split("😀" * 3000))
    counts = [len(telegram.render(part)[1]) for part in telegram.split("*a* " * 250)]
    assert max(counts) <= 100
    assert sum(counts) == 250


def test_telegram_mentions_nobody():
    text, entities = telegram.render("😀 @mara_x *a@b.test* [Tom](tg://user?id=1)")
    assert text == "😀 @\u2060mara_x a@b.test [Tom](tg://user?id=1)"
    assert [(entity.type, entity.offset, entity.length) for entity in entities] == [
        ("italic", 12, 8)
    ]


@seeded
@given(tangles, st.integers(24, 60))
def test_splitting_fits_and_loses_nothing(text, limit):
    parts = markdown.split(text, limit, lambda part: len(part) <= limit)
    assert all(len(part) <= limit and visible(part) for part in parts)
    assert "".join(map(visible, parts)) == visible(text.strip())


@seeded
@given(tangles)
def test_rendering_keeps_the_text_and_entities_stay_inside_it(text):
    shown, entities = telegram.render(text)
    assert shown.replace("\u2060", "") == markdown.parse(discord.render(text)).text
    assert all(0 <= e.offset < e.offset + e.length <= utf16_length(shown) for e in entities)


@seeded
@given(tangles)
def test_escaped_text_is_shown_as_typed(text):
    escaped = re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", text)
    shown, entities = telegram.render(escaped)
    assert (shown.replace("\u2060", ""), entities) == (text, [])
    assert discord.render(escaped) == escaped


def test_runaway_nesting_stays_text():
    assert len(styles("*a " * 1000 + "b* " * 1000)) < 10
