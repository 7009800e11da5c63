import base64
import json

import pytest
from PIL import Image

from emorag.core.cast.character import Profile
from emorag.core.errors import InputError
from emorag.core.importing.formats.cards.writing import avatar_png, write_card
from tests.support.cards import archive, card, picture
from tests.support.importing import read_path, read_upload

HELLO = "Mind the hives."
CHARACTER_AI = {"name": "Ivy", "title": "Wry", "description": "Bees.", "definition": "Limps."}
BACKYARD = {
    "aiName": "Ivy",
    "aiPersona": "{character} sells to {user}.",
    "customDialogue": "#{user}: Hi.",
    "isNSFW": True,
    "loreItems": [{"key": "gale, storm", "value": "{character} lost hives."}],
    "Chat": [{"ChatItems": [{"input": "A secret."}]}],
}


def read(value, encoding="utf-8"):
    return read_upload(json.dumps(value).encode(encoding), "a.json")


def agnai(kind, **attributes):
    persona = {"kind": kind, "attributes": attributes}
    return {"name": "Ivy", "description": "New.", "persona": persona, "sampleChat": "Bzz."}


@pytest.mark.parametrize(
    ("value", "kind", "fields"),
    [
        (
            agnai("text", text=["Limps."], old=["Gone."]) | {"greeting": HELLO},
            "Agnai",
            {"description": "Limps.", "notes": "New.", "examples": "Bzz.", "greeting": HELLO},
        ),
        (
            agnai("wpp", mind=["wry", "kind"], age=["54"]),
            "Agnai",
            {"description": "mind: wry, kind\nage: 54", "notes": "New.", "examples": "Bzz."},
        ),
        (
            {"name": "Ivy", "long_description": "Bees.", "greeting": HELLO},
            "Character.AI",
            {"description": "Bees.", "greeting": HELLO},
        ),
        (CHARACTER_AI, "Character.AI", {"description": "Bees.\n\nLimps.", "personality": "Wry"}),
        (
            {"info": {"character": CHARACTER_AI}, "histories": {"histories": ["A secret."]}},
            "Character.AI",
            {"description": "Bees.\n\nLimps.", "personality": "Wry"},
        ),
        (
            {"name": "Ivy", "firstMessage": HELLO, "systemPrompt": "Rhyme."},
            "a character card",
            {"greeting": HELLO, "system_prompt": "Rhyme."},
        ),
        (
            [{"spec": "chara_card_v2", "data": {"Name": "Ivy", "firstMes": HELLO}}],
            "V2",
            {"greeting": HELLO},
        ),
    ],
)
def test_other_apps_fields_are_used(value, kind, fields):
    material = read(value)
    assert material.profile == Profile(name="Ivy", **fields)
    assert kind in material.format


def test_a_field_that_is_not_used_is_named_and_kept_for_export():
    material = read(card(first_mes=HELLO, greeting="Another.", age=54, create_date=1, empty=""))
    assert material.profile.greeting == HELLO
    assert material.unused == ["the fields `greeting`, `age`"]
    assert json.loads(write_card(material.profile, {}, [], ".json")[0])["data"]["age"] == 54


def test_backyard_s_older_json_and_picture_are_read_without_their_chats():
    value = {"character": BACKYARD, "version": 4}
    exif = Image.Exif()
    exif[0x8769] = {0x9286: b"ASCII\0\0\0" + base64.b64encode(json.dumps(value).encode())}
    for material in (read(value), read_upload(picture(exif=exif), "a.png")):
        profile = material.profile
        assert (profile.name, profile.adult) == ("Ivy", True)
        assert profile.description == "{{char}} sells to {{user}}."
        assert profile.examples == "{{user}}: Hi."
        [lore] = profile.lorebook["entries"]
        assert (lore["keys"], lore["content"]) == (["gale", "storm"], "{{char}} lost hives.")
        assert material.unused == ["the saved chats"]
        assert "secret" not in profile.model_dump_json()
        assert not any(b"ASCII" in file for file in material.assets.values())


def test_a_backyard_archive_is_one_card():
    parts = {
        "manifest.json": {
            "characters": ["characters/1/character.json"],
            "scenarios": ["scenarios/1.json", "scenarios/2.json"],
        },
        "characters/1/character.json": {
            "name": "Ivy",
            "persona": "{character} limps.",
            "loreItems": [{"key": "gale", "value": "Nine hives."}],
            "images": [{"path": "images/a.jpg"}],
        },
        "scenarios/1.json": {"narrative": "A shop.", "firstMessages": [{"text": HELLO}]},
        "scenarios/2.json": {"firstMessages": [{"text": "Hi, {user}."}], "messages": [{}]},
    }
    files = {path: json.dumps(part).encode() for path, part in parts.items()}
    material = read_upload(archive(files | {"characters/1/images/a.jpg": picture("JPEG")}), "a")
    profile = material.profile
    assert (profile.description, profile.scenario) == ("{{char}} limps.", "A shop.")
    assert (profile.greetings, profile.lore_entries) == ((HELLO, "Hi, {{user}}."), 1)
    assert avatar_png(profile, material.assets)
    assert material.format == "a Backyard character"
    assert "the saved chats" in material.unused
    del files["scenarios/2.json"]
    with pytest.raises(InputError, match=r"lacks its scenarios/2\.json"):
        read_upload(archive(files), "a.byaf")


def test_a_bare_list_of_entries_is_a_lorebook_and_one_with_text_is_memories():
    material = read([{"key": ["gale"], "content": "The gale."}, {"Keys": [], "Content": "Lost."}])
    assert [each["content"] for each in material.lorebook["entries"]] == ["The gale.", "Lost."]
    assert material.unused == ["lore entries that have no keys or no text"]
    assert [m.text for m in read([{"key": "a", "text": "A gale."}]).memories] == ["A gale."]


def test_a_list_of_cards_is_refused():
    with pytest.raises(InputError, match="several characters"):
        read([card(), card("Tom")])


def test_a_card_in_utf_16_is_read():
    assert read(card(), "utf-16").profile == read(card()).profile


def test_a_folder_s_memories_may_be_called_json_and_other_files_are_named(tmp_path):
    (tmp_path / "character.toml").write_text('name="Ivy"')
    (tmp_path / "memories.json").write_text('{"text": "A gale."}\n{"text": "A jar."}\n')
    (tmp_path / "diary.txt").write_text("Rain.")
    material = read_path(tmp_path)
    assert [memory.text for memory in material.memories] == ["A gale.", "A jar."]
    assert material.unused == ["`diary.txt` in the folder"]
