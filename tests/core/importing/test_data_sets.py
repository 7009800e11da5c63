import json

import pytest

from emorag.core.errors import InputError
from tests.support.importing import read_path, read_upload

BIOGRAPHY = "# Ivy Lane\n\nIvy Lane (born 1901) was a beekeeper.\n\n## Life\nShe kept six hives.\n"


def write(path, content):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def turns(material):
    return [(memory.speaker, memory.text, memory.reply) for memory in material.memories]


def line(role, content, action="(speaking)"):
    return {"role": role, "action": action, "content": content}


def test_a_role_folder_finds_its_speaker_and_drops_repeats(tmp_path):
    folder = tmp_path / "xiaomei"
    write(folder / "system_prompt.txt", "你正在扮演小梅。")
    write(folder / "texts/2.txt", "阿明:「早」\n小梅:「早啊」(挥手)\n阿明:「走吧」")
    write(
        folder / "texts/10.txt", "阿明:「早」\n小梅:「早啊」(挥手)\n阿明:「茶？」\n小梅:「''好''」"
    )
    write(folder / "texts/11.txt", "旁白:小梅怕黑")
    material = read_path(folder)
    assert (material.profile.names, material.suggested_id) == (("小梅", "xiaomei"), "xiaomei")
    assert turns(material) == [
        ("阿明", "早", "早啊(挥手)"),
        ("阿明", "茶？", "好"),
        (None, "小梅怕黑", None),
    ]
    assert len({memory.story for memory in material.memories}) == 3
    assert read_path(folder, "阿明").profile is None


def test_character_eval_reads_the_same_from_its_folder_or_either_file(tmp_path):
    profiles = {
        "小梅": {"姓名": "小梅", "昵称": "梅子（家人）、阿梅", "性格": ["急"]},
        "阿明": {"姓名": "阿明"},
    }
    contexts = ["阿明：早\n小梅：早啊", "阿明：早\n小梅：早啊\n阿明：茶？\n小梅：好"]
    files = [
        write(tmp_path / "character_profiles.json", profiles),
        write(tmp_path / "test_data.jsonl", [{"role": "小梅", "context": c} for c in contexts]),
    ]
    for path in (tmp_path, *files):
        material = read_path(path, "小梅")
        assert (material.profile.aliases, material.profile.personality) == (("梅子", "阿梅"), "急")
        assert turns(material) == [("阿明", "早", "早啊"), ("阿明", "茶？", "好")]
    assert {read_upload(f.read_bytes(), "f", "小梅").suggested_id for f in files} == {"小梅"}
    with pytest.raises(InputError, match="--speaker: 小梅, 阿明"):
        read_path(tmp_path)


def test_character_llm_joins_a_profile_with_its_dialogues(tmp_path):
    content = [
        {"turn_role": "interviewer", "turn_content": [line("Man", "Why bees?")]},
        {"turn_role": "character", "turn_content": [line("Ivy", "They hum.")]},
    ]
    dialogue = [
        line("Tom", "Run!"),
        line("Ivy", "Fool.", "(thinking)"),
        line("Ivy", "Stand still."),
    ]
    profile = write(tmp_path / "wiki_Ivy.txt", BIOGRAPHY)
    write(tmp_path / "wiki_Tom.txt", "# Tom\n\nTom was a miller.")
    interviews = write(tmp_path / "a.jsonl", {"character": "Ivy Lane", "content": content})
    write(tmp_path / "b.json", [{"background": "A swarm.", "dialogue": dialogue}])
    material = read_path(tmp_path, "ivy")
    assert material.profile.description == "Ivy Lane (born 1901) was a beekeeper."
    assert turns(material) == [
        (None, "Life\nShe kept six hives.", None),
        ("Man", "Why bees?", "They hum."),
        (None, "A swarm.", None),
        ("Ivy", "Fool.", None),
        ("Tom", "Run!", "Stand still."),
    ]
    assert read_path(profile).suggested_id == read_path(interviews).suggested_id == "ivy-lane"
    assert read_path(tmp_path, "Tom").memories == []


def test_a_story_with_a_title_is_no_profile():
    assert read_upload(b"# Ivy\n\nIvy ran down the lane.", "f.md").profile is None
