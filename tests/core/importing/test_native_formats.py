import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.emotion.vector import EMOTIONS
from emorag.core.errors import InputError
from emorag.core.importing.bundled import install_bundled, read_bundled
from emorag.core.importing.formats.memory_file import read_memory_file
from emorag.core.importing.formats.times import read_time
from tests.support.cli import emorag, emorag_json

BUNDLED = read_bundled()


def write_lines(path, *records):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "Ivy"
    folder.mkdir()
    (folder / "character.toml").write_text('name = "Ivy Lane"\ndescription = "A beekeeper."')
    write_lines(folder / "memories.jsonl", {"text": "I keep bees."}, {"text": "I fear wasps."})
    return folder


@pytest.mark.parametrize("character_id", ["holmes", "elizabeth", "anne", "wukong"])
async def test_bundled_characters_are_whole_and_span_the_emotions(engine, character_id):
    material = BUNDLED[character_id]
    assert material.profile.description
    assert material.profile.greeting
    assert len({memory.text for memory in material.memories}) >= 60
    felt = Counter(
        EMOTIONS[index]
        for encoding in await engine.encoder.memories(material.memories)
        for index in encoding.emotion.argsort()[-2:]
    )
    assert felt.keys() == set(EMOTIONS)


@given(st.lists(st.text(min_size=1).filter(lambda t: t.strip() == t and "\0" not in t)))
def test_one_line_is_one_memory_in_order(texts):
    content = "\n\n".join(json.dumps({"Text": text}, ensure_ascii=False) for text in texts)
    assert [memory.text for memory in read_memory_file(content, "f").memories] == texts


@pytest.mark.parametrize(
    "spelling",
    [
        "2023-05-18",
        "18 May 2023",
        "May 18, 2023",
        "5/18/2023",
        "18.05.2023",
        "2023年5月18日",
        1684368000,
        1684368000000,
    ],
)
def test_dates_are_read_however_spelled(spelling):
    assert read_time(spelling, "") == (1684368000, None)


def test_a_vague_time_is_kept_and_an_ambiguous_one_refused():
    assert read_time("spring 1887", "") == (None, "spring 1887")
    assert read_time("May 2023", "") == (None, "May 2023")
    with pytest.raises(InputError, match=r"line 3.*day first or month first"):
        read_time("01/02/2024", "line 3")


async def test_a_memory_file_makes_a_character_once(home, tmp_path):
    file = write_lines(
        tmp_path / "m.jsonl",
        {"id": 7, "text": "The harbour froze.", "speaker": "Tom", "time": "2023-05-18"},
        *[{"text": "Yes."}] * 2,
    )
    for added in (3, 0):
        (result,) = await emorag_json("import", file, "--id", "tom")
        assert (result["id"], result["memories"], result["added"]) == ("tom", 3, added)
    (found,) = await emorag_json("recall", "tom", "-k", 1, stdin="ice in the port\n")
    (memory,) = found["memories"]
    assert (memory["source_id"], memory["text"]) == ("7", "The harbour froze.")
    assert 0 < memory["semantic_distance"] < 2
    (result,) = await emorag_json("import", file, "--into", "holmes")
    assert result["memories"] == len(BUNDLED["holmes"].memories) + 3


async def test_importing_an_edited_folder_updates_the_character(home, folder):
    await emorag_json("import", folder)
    write_lines(folder / "memories.jsonl", {"text": "I keep bees."}, {"text": "I love wasps."})
    (result,) = await emorag_json("import", folder)
    assert [result[key] for key in ("id", "memories", "added", "removed")] == ["ivy", 2, 1, 1]


async def test_an_operators_replacement_for_a_bundled_character_stays(engine, folder):
    await emorag_json("import", folder, "--id", "holmes")
    await install_bundled(engine.database, engine.importer)
    assert (await engine.characters.named("", "holmes")).name == "Ivy Lane"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("character.toml", b'name = "Ivy', "character.toml is not valid TOML"),
        ("character.toml", b'nmae = "Ivy"', "`name` is missing; `nmae` is not a known field"),
        ("character.toml", b"\0\1\2", "is not text"),
        ("memories.jsonl", b'{"text": "a"}\n{"text": ', "memories.jsonl, line 2 is not valid JSON"),
        ("memories.jsonl", b'{"txt": "a"}', "line 1 has no `text`"),
        ("memories.jsonl", b"[" * 5000, "line 1 is not valid JSON"),
    ],
)
async def test_a_broken_file_gives_one_line_and_stores_nothing(
    engine, folder, file, content, message
):
    (folder / file).write_bytes(content)
    result = await emorag("import", folder)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
    assert await engine.characters.with_id("", "ivy") is None
