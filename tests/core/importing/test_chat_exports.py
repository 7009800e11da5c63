import json
from pathlib import Path

import pytest

from emorag.core.errors import InputError
from tests.support.importing import read_path, read_upload

SAMPLES = Path(__file__).with_name("samples")
EXPORTS = [
    *("telegram.json", "telegram.html", "chat-whatsapp-ios.txt"),
    *("discord.json", "discord.csv", "discord.txt", "discord.html"),
]


def turns(material):
    return [(memory.speaker, memory.text, memory.reply) for memory in material.memories]


@pytest.mark.parametrize("file", EXPORTS)
def test_with_no_speaker_every_message_is_a_dated_memory_and_never_canon(file):
    material = read_path(SAMPLES / file)
    assert [(memory.spoken, memory.time) for memory in material.memories] == [
        ("Ivy: Mind the third hive.", 1710410400),
        ("Tom: Do they sting?", 1710410460),
        ("Ivy: Only the impatient.", 1711976520),
    ]
    assert material.played
    assert {"1 system message", "1 attachment"} <= set(material.unused)


@pytest.mark.parametrize("file", sorted({*EXPORTS, "chat-whatsapp.txt"} - {"discord.csv"}))
def test_the_speaker_answers_the_others(file):
    material = read_path(SAMPLES / file, "ivy")
    assert turns(material)[:2] == [
        ("Ivy", "Mind the third hive.", None),
        ("Tom", "Do they sting?", "Only the impatient."),
    ]
    assert (material.name, material.played) == ("Ivy", True)


def test_people_with_accounts_never_share_a_memory():
    material = read_path(SAMPLES / "discord.csv", "ivy")
    assert [(memory.author, memory.reply) for memory in material.memories] == [
        (f"discord:{number}", None) for number in (1, 2, 1)
    ]


@pytest.mark.parametrize(
    ("written", "author"),
    [
        ("user42", "telegram:42"),
        ("user7000000001", "telegram:7000000001"),
        ("channel1234567890", "telegram:-1001234567890"),
        (2**32 + 42, "telegram:42"),
        ("odd", "guest:Tom"),
        (None, "guest:Tom"),
    ],
)
def test_a_telegram_sender_has_the_id_that_the_bot_knows(written, author):
    message = {"type": "message", "date": "", "from": "Tom", "from_id": written, "text": "Hi."}
    material = read_upload(json.dumps({"messages": [message]}).encode(), "result.json")
    assert material.memories[0].author == author


def test_a_discord_page_gives_accounts_and_keeps_a_bot_s_answer_with_its_cue():
    headers = [
        '<span class="chatlog__author" data-user-id="7">Tom</span>',
        "",
        '<span class="chatlog__author" data-user-id="8">Ivy</span>'
        '<span class="chatlog__author-tag">BOT</span>',
    ]
    messages = "".join(
        f'<div class="chatlog__message-container">{each}'
        f'<div class="chatlog__content">{n}</div></div>'
        for n, each in enumerate(headers)
    )
    page = f'<html><body><div class="chatlog">{messages}</div></body></html>'
    found = read_upload(page.encode(), "chat.html", "Ivy").memories
    assert [(m.author, m.text, m.reply) for m in found] == [
        ("discord:7", "0", None),
        ("discord:7", "1", "2"),
    ]


def test_whatsapp_keeps_a_messages_lines_and_does_not_guess_the_day():
    text = "01/02/2024, 10:00 - Tom added Ivy\n01/02/2024, 10:01 - Tom: Two things:\nBees: yes.\n"
    material = read_upload(f"{text}01/02/2024, 10:02 - Ivy: <Media omitted>".encode(), "chat.txt")
    assert turns(material) == [("Tom", "Two things:\nBees: yes.", None)]
    assert material.memories[0].date == "01/02/2024 10:01"
    assert "kept as written" in material.warnings[0]


def test_a_whole_telegram_account_is_refused():
    chat = json.loads((SAMPLES / "telegram.json").read_bytes())
    with pytest.raises(InputError, match="whole account"):
        read_upload(json.dumps({"chats": {"list": [chat, chat]}}).encode(), "result.json")


@pytest.mark.parametrize("layout", ["{}", '{{"messages": {}}}'])
def test_messages_with_roles_are_a_chat(layout):
    text = layout.format((SAMPLES / "chat-openai.json").read_text("utf-8"))
    material = read_upload(text.encode(), "chat.json", "Ivy")
    assert turns(material) == [("User", "Do they sting?", "Only the impatient.")]
    assert (material.name, material.played) == ("Ivy", True)


def test_what_sillytavern_hid_was_still_said():
    material = read_path(SAMPLES / "hidden.jsonl")
    assert len(material.memories) == 2
    assert turns(material)[0] == ("Mara", "My goat is called Turnip.", "A fine name.")


def test_sillytaverns_text_export_keeps_whole_replies():
    memories = read_path(SAMPLES / "chat-st-export.txt", "Ivy").memories
    assert [memory.reply for memory in memories] == [
        f'*She lifts her veil.*\n\n"Hive {n} lost its queen in the gale," she says.'
        for n in range(6)
    ]


SPACED = "Ivy: Mind the hive.\n\nMara: Which one?\n\nIvy: The third."


@pytest.mark.parametrize(
    ("name", "text", "is_chat"),
    [
        ("Ivy - 2025-03-14@21h05m09s123ms.txt", SPACED, True),
        ("Ivy_-_2025-3-14_21h_05m_09s.txt", "Ivy: Mind the hive.", True),
        ("renamed.txt", SPACED + "\n\n", True),
        ("renamed.txt", SPACED.replace("\n", "\r\n") + "\r\n\r\n", True),
        ("renamed.txt", SPACED.replace("Ivy: ", "Ivy: *She nods.* "), True),
        ("renamed.txt", (SAMPLES / "chat-st-export.txt").read_text("utf-8").strip(), True),
        ("renamed.md", SPACED + "\n\n", False),
        ("play.txt", SPACED + "\n", False),
        ("play.txt", SPACED.replace("\n\n", "\n") + "\n\n", False),
        ("play.txt", f"The Hive\n\n{SPACED}\n\n", False),
    ],
)
def test_sillytaverns_text_export_is_a_chat_and_a_script_is_not(name, text, is_chat):
    material = read_upload(text.encode(), name)
    assert material.played == is_chat == any("ends in .md" in w for w in material.warnings)


@pytest.mark.parametrize("file", ["chat-whatsapp.txt", "discord.txt"])
@pytest.mark.parametrize(("old", "new"), [("\n", "  \r\n"), (" 10:", "\u00a010:")])
def test_the_spacing_that_an_editor_leaves_changes_nothing(file, old, new):
    text = (SAMPLES / file).read_text("utf-8").replace(old, new)
    assert read_upload(text.encode(), file).memories == read_path(SAMPLES / file).memories
