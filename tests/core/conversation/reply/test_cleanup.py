import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.conversation.reply.cleanup import Cleaner

OTHERS = ["Mara Voss", "Noor 🌙", "xX_Zoë_Xx", "a(b", "Dr. Watson", "小明", "🦊"]
clean = Cleaner("Holmes", "Mara Voss", ["Sherlock Holmes", "Holmes"], OTHERS).reply

LABELS = [
    *("Mara:", "Mara Voss:", "VOSS:", "Mara (quietly):", "Mara [OOC]:", "Mara *nods*:", "Mara："),
    *("<Mara>", "[Mara]", "[Mara]:", "【小明】", "**Mara:**", "**Mara**:", "**Mara** (softly):"),
    *("*Mara (softly):*", "**<Mara>**", "> Mara:", "- Mara:", "### Mara:", "Noor:", "Noor 🌙:"),
    *("Zoe:", "Dr. Watson:", "Watson:", "🦊:", "User:", "Human:", "{{user}}:", "<START>"),
    "### Instruction:",
]


@pytest.mark.parametrize("label", LABELS)
def test_nothing_of_another_speakers_line_is_ever_shown(label):
    raw = f"Sit down.\n{label} I nod.\nHolmes: Good."
    assert clean(raw) == "Sit down."
    growing = {clean(raw[:end], truncated=True) for end in range(len("Sit down."), len(raw))}
    assert growing == {"Sit down."}


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("Holmes: Sit down.", "Sit down."),
        ("Sherlock (drily): Sit down.", "Sit down."),
        ("<Holmes> Sit down.", "Sit down."),
        ("**Sherlock Holmes:** *nods* Sit.", "*nods* Sit."),
        ("**Holmes**: Sit.", "Sit."),
        ("*Holmes: nods*", "*nods*"),
        ("holmes：坐下。", "坐下。"),
        ("Sit down. Mara: I nod.", "Sit down."),
        ("*points* Mara (quietly): I nod.", "*points*"),
        ('"Sit down. User: I nod."', '"Sit down."'),
        ("坐下。Mara：好。", "坐下。"),
        ("Mara: Hello?\nHolmes: Sit down.", "Sit down."),
        ("Mara: I nod.", ""),
        ("Lestrade: Evening.\nMara: I nod.", "Lestrade: Evening."),
        ("Note: it is open.\nUser: I close it.", "Note: it is open."),
        ("<START>\n{{char}}: Sit, {{user}}.\n<START>\nMore.", "Sit, Mara Voss."),
        ("{{Char}} bows to <USER>.", "Holmes bows to Mara Voss."),
    ],
)
def test_only_the_characters_own_line_is_kept(raw, cleaned):
    assert clean(raw) == cleaned


@pytest.mark.parametrize(
    "reply",
    [
        "You feel cold.\nNote: the window is open.",
        "I ask you, Mara: why?",
        "Holmes is my name.",
        "Ask Mr. Voss: he knows.",
        "Elf: 4\nHuman: 12\nDwarf: 7",
        "Human: 12\nElf: 4",
        "- **Elf:** graceful\n- **Human:** stubborn",
        "Elf: Lives long.\nHuman: Adapts fast.\nDwarf: Digs.",
        "The score:\nHolmes: 3 points\nMara: 2 points",
        "Type this:\n```\nuser: root\n```",
        "[Mara enters]\n<sighs> [OOC]: brb, snake_case, **unclosed, 2*3*4",
        "[Mara](https://example.org) is here.",
        "Marathon: a long run.",
    ],
)
def test_a_proper_reply_stays_whole(reply):
    assert clean(reply) == reply


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("It was the groom. He had the key and th", "It was the groom."),
        ("*He rises and paces. Then he tur", "*He rises and paces.*"),
        ("俺老孙来也！你这妖", "俺老孙来也！"),
        ("「俺老孙来也！你这妖", "「俺老孙来也！」"),
        ('"Come in. I have been wait', '"Come in."'),
        ("“Come in. I have been wait", "“Come in.”"),
        ("'Come in. I don't wait", "'Come in.'"),
        ("**Listen", "**Listen…**"),
        ('*He says "wait (please', '*He says "wait (please…)"*'),
        ("***Now** go. And th", "***Now** go.*"),
        ("||It was _him", "||It was _him…_||"),
        ('He said, "', "He said…"),
        ("```py\nx = 2 * 3", "```py\nx = 2 * 3…\n```"),
        ("It was dark outside. I met Mr.", "It was dark outside."),
        ("I went to see Mrs. Hudson and J. Mori", "I went to see Mrs. Hudson and J. Mori…"),
        ("Bring a tool, e.g. a spa", "Bring a tool, e.g. a spa…"),
        ("I met Mr.", "I met Mr…"),
        ("So do I. But th", "So do I."),
        ("Two clues remain.\n1. The", "Two clues remain."),
        ("'Tis 2*3 in snake_case, 6\" tall. An", "'Tis 2*3 in snake_case, 6\" tall."),
        ("* one thing.\n* anoth", "* one thing."),
    ],
)
def test_a_reply_cut_by_the_token_limit_ends_properly(raw, cleaned):
    assert clean(raw, truncated=True) == cleaned


PIECES = [*LABELS, *"*_\"'`(（[<\n .!。\\", "```", "Holmes:", "word", "Mr.", "12"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.booleans())
def test_any_text_can_be_cleaned(raw, truncated):
    cleaned = clean(raw, truncated)
    assert "<START>" not in cleaned
    assert cleaned.count("word") <= raw.count("word")
