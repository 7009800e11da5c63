import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emorag.core.errors import InputError
from emorag.core.importing.formats import limits
from emorag.core.importing.formats.recognise import read_path, read_upload
from emorag.core.text import decoding

FRAGMENTS = [
    "\n",
    "\n\n",
    " ",
    ",",
    "\t",
    '"',
    ":",
    "：",
    "Ivy",
    "Tom: ",
    "# ",
    "speaker,text\n",
    "[",
    "{",
    "}",
    "*",
    "CHAPTER I",
    "Contents",
    "name = ",
    "---",
    "(x)",
    "2023-01-01",
    "。",
]
KEYS = st.sampled_from(
    [
        "text",
        "mes",
        "name",
        "is_user",
        "send_date",
        "role",
        "context",
        "姓名",
        "character",
        "content",
        "dialogue",
        "chat_metadata",
        "time",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.binary()
    | st.lists(st.sampled_from(FRAGMENTS)).map("".join).map(str.encode)
    | VALUES.map(json.dumps).map(str.encode),
    st.sampled_from([None, "Tom", " "]),
)
def test_any_bytes_give_material_or_a_named_error(data, speaker):
    try:
        material = read_upload(data, "upload", speaker)
    except InputError as error:
        outcome = "upload" in str(error)
    else:
        outcome = material.suggested_id and all(memory.text for memory in material.memories)
    assert outcome


@pytest.mark.parametrize(
    "content", ['{"text": "Yes."}\n{"text": "Yes."}', '[{"text": "Yes."},\n {"Text": "Yes."}]']
)
def test_a_memory_file_is_known_by_content_and_keeps_repeats(content):
    material = read_upload(content.encode(), "My Notes.txt")
    assert [memory.text for memory in material.memories] == ["Yes.", "Yes."]
    assert material.suggested_id == "my-notes"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"text": "a"}\n{"text": ', r"line 2 is not valid JSON: [^:]* at column \d+\.$"),
        (b'"text": "a"}\n{"text": "b"}', "line 1 is not valid JSON"),
        (b"{'text': 'a'}", "line 1 is not valid JSON"),
        (b'[{"text": "a"}, {"txt": "b"}]', "item 2 has no `text`"),
        (b'{\n"colour": "red"\n}', "not a card"),
        (b" \n", "is empty"),
        (b"%PDF-1.7", "plain text"),
        (b"\0\1\2", "is not text"),
    ],
)
def test_a_broken_file_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_upload(content, "f.txt")


def test_a_lone_profile_is_a_character():
    material = read_upload(b'# Hers\nname = "Ivy Lane"', "character.toml")
    assert (material.profile.name, material.suggested_id) == ("Ivy Lane", "ivy-lane")


def test_limits_are_named(monkeypatch, tmp_path):
    with pytest.raises(InputError, match="over 1,000,000 lines"):
        read_upload(b"{}\n" * 1_000_001, "f")
    monkeypatch.setattr(decoding, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="over 1 MiB"):
        read_upload(b"a" * (2**20 + 1), "f")
    monkeypatch.setattr(limits, "MAX_FOLDER_FILES", 1)
    for name in "ab":
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="over 1 files"):
        read_path(tmp_path)


def test_a_missing_path_and_an_unknown_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_path(tmp_path / "gone.txt")
    with pytest.raises(InputError, match=r"has no character\.toml"):
        read_path(tmp_path)
