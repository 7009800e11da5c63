import random
import re

import pytest
from lxml import html

from emorag.bot.web.story import story


def found(text, path, grows=False):
    page = html.fragment_fromstring(story(text, grows), create_parent=True)
    return [each.text_content().strip() for each in page.xpath(f".//{path}")]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ('*He bows.* "Good evening," he says. "Sit."', ['"Good evening,"', '"Sit."']),
        ("„Ja“, sagt er. »Nein.« Elle dit « oui ».", ["„Ja“", "»Nein.«", "« oui »"]),
        ("她说：“你好。”彼は「はい」と言った。", ["“你好。”", "「はい」"]),
        ("'I don't know,' she said. 'Tis the dogs' den, 6'2\" wide.", ["'I don't know,'"]),
        ("— Это — дом, — сказал он. — Входи.", ["— Это — дом,", "— Входи."]),
        ("—Hola —dijo él—. ¿Qué tal?", ["—Hola", "¿Qué tal?"]),
        ("- Привет, - сказал он.\n- Пока.", ["- Привет,", "- Пока."]),
        ('"It is long.\n\n"And it ends." He left.', ['"It is long.', '"And it ends."']),
        ('He waits — and `"code"` is no speech.\n- milk\n- eggs', []),
    ],
)
def test_speech_is_set_apart(text, spoken):
    assert found(text, "q") == spoken


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("*她笑了。*你好*点头*好", ["她笑了。", "点头"]),
        ("*He sits.\n\nHe waits.* Well?", ["He sits.", "He waits."]),
        ("    *indented*", ["indented"]),
    ],
)
def test_actions(text, actions):
    assert found(text, "em") == actions


@pytest.mark.parametrize(
    "text",
    ["<sighs> <b>no</b> &amp;", "2*3*4 f*ck sh*t", "[OOC]: brb", ">_<", "~~~\nLater", "#1 *typo"],
)
def test_what_is_no_markup_keeps_every_character(text):
    assert found(text, "p") == [text]


def test_no_mark_shows_and_no_style_changes_while_a_reply_grows():
    text = (
        '*He bows.* "I **do** mean it," ~~no~~ ||x y|| `c d`.\n\n*她笑了。*「你好」\n\n'
        "*A long\n\nact.*\n\n## Head\n\n| a | b |\n|--|--|\n| 1 | 2 |\n\n```\ncode\n```\nThe end."
    )
    for end in range(len(text) + 1):
        assert not re.search(r"[*~|`#]", story(text[:end], grows=True)), end
        for tag in ("q", "em", "mark"):
            so_far = "".join(found(text[:end], tag, grows=True))
            assert "".join(found(text, tag)).startswith(so_far), (end, tag)


def test_nothing_can_run_or_load():
    pieces = ["<script>", "<img src=x onerror=a>", "[a](", "![a](", "javascript:a", "data:,a", ")"]
    pieces += ["https://a.example/", '"', "*", "`", "\n", "||", "| a |\n|:-:|\n", "<", ">", " "]
    draw = random.Random(1)
    for _ in range(500):
        text = "".join(draw.choices(pieces, k=10))
        page = html.fragment_fromstring(story(text, draw.random() < 0.5), create_parent=True)
        assert not page.xpath(".//script | .//img"), text
        assert {name for each in page.iter() for name in each.attrib} <= {
            *("href", "rel", "target", "class")
        }
        assert all(each.startswith("https://") for each in page.xpath(".//@href") if each), text
