import json

import pytest

from emorag.core.errors import InputError
from emorag.core.importing.formats.recognise import read_upload

HEADER = {"user_name": "unused", "character_name": "unused", "chat_metadata": {}}


def said(name, text, **more):
    return {"name": name, "is_user": name == "Sam", "mes": text, **more}


def read(*records, speaker=None):
    return read_upload("\n".join(map(json.dumps, records)).encode(), "chat.jsonl", speaker)


def turns(material):
    return [(memory.speaker, memory.text, memory.reply) for memory in material.memories]


def test_lines_pair_with_answers_and_what_was_not_said_is_left_out():
    material = read(
        HEADER,
        said("Ivy", "Welcome."),
        said("Sam", "Hello?"),
        said("Sam", "Any honey?"),
        said("System", "Saved.", is_system=True),
        said("Ivy", "<think>Lie.</think> None.", swipes=["Lots."], extra={"reasoning": "Hm."}),
    )
    assert turns(material) == [
        ("Ivy", "Welcome.", None),
        ("Sam", "Hello?", None),
        ("Sam", "Any honey?", "None."),
    ]
    assert (material.played, material.name, material.suggested_id) == (True, "Ivy", "ivy")


@pytest.mark.parametrize(
    "date",
    [
        1687184400000,
        "2023-06-19T14:20:00.000Z",
        "June 19, 2023 2:20pm",
        "2023-6-19@14h20m00s",
        "2023-6-19 @14h 20m 00s 682ms",
    ],
)
def test_every_spelling_of_the_date_is_read(date):
    (memory,) = read(HEADER, said("Sam", "Hi.", send_date=date), said("Ivy", "Hi.")).memories
    assert memory.time == 1687184400


def test_a_group_needs_a_speaker():
    log = [said("Sam", "Tea?"), said("Tom", "No."), said("Ivy", "Please.")]
    assert turns(read(*log, speaker="ivy")) == [("Sam", "Tea?", "Please."), ("Tom", "No.", None)]
    with pytest.raises(InputError, match="--speaker: Tom, Ivy"):
        read(*log)


def test_an_empty_or_broken_log_names_the_cause():
    with pytest.raises(InputError, match="no messages"):
        read(HEADER)
    with pytest.raises(InputError, match="line 2: `mes` is missing"):
        read(HEADER, {"name": "Ivy"})
