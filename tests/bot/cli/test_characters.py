import json

import pytest

from emorag.core.memory.encoder import Encoder
from tests.support.cards import archive, card, entry, json_card, picture, world_info
from tests.support.cli import emorag, emorag_json
from tests.support.club import ELSEWHERE, HALL, MARA, dm

BUNDLED = ["anne", "elizabeth", "gm", "holmes", "wukong"]


@pytest.fixture
def file(tmp_path):
    def written(name, data):
        (tmp_path / name).write_bytes(data if type(data) is bytes else json.dumps(data).encode())
        return tmp_path / name

    return written


async def ids():
    return [each["id"] for each in await emorag_json("characters")]


async def test_a_character_is_listed_until_it_is_removed(home, file):
    await emorag_json("import", file("ivy.json", card()))
    listed = {"id": "ivy", "name": "Ivy", "bundled": False, "narrator": False}
    assert listed in await emorag_json("characters")
    assert await emorag_json("remove", "ivy") == [{"id": "ivy", "name": "Ivy"}]
    assert await ids() == BUNDLED
    for typed, cause in (("ivy", "no character"), ("Anne", "comes with the bot")):
        result = await emorag("remove", typed)
        assert (result.exit_code, cause in result.stderr) == (1, True)


async def test_a_dry_run_needs_no_model_and_foretells_the_import(home, file, monkeypatch):
    runs = [
        (file("ivy.json", json_card(card(lore=[entry(["moss"])], mood="wry"))),),
        (file("past.json", [{"text": "A gale."}]), "--into", "holmes"),
        (file("faces.zip", archive({"joy.png": picture()})), "--into", "anne"),
    ]
    with monkeypatch.context() as patch:
        patch.delattr(Encoder, "memories")
        foretold = [(await emorag_json("import", *run, "--dry-run"))[0] for run in runs]
    assert await ids() == BUNDLED
    assert foretold[0]["format"] == "a V2 character card"
    assert foretold[0]["unused"] == ["the field `mood`"]
    assert "1 lore entry" in foretold[0]["kept"]
    for run, dry in zip(runs, foretold, strict=True):
        (real,) = await emorag_json("import", *run)
        assert dry == real | {"dry_run": True, "spread": dry["spread"]}


async def test_undo_takes_out_only_what_the_file_added(home, file):
    await emorag_json("import", file("ivy.json", card(lore=[entry(["moss"], "Soft.")])))
    right = file("right.json", [{"text": "I keep bees."}])
    wrong = file("wrong.json", [{"text": "I sail."}, {"text": "I keep bees."}])
    book = file("book.json", world_info(moss="Soft.", mill="Haunted."))
    for each in (right, wrong, book):
        await emorag_json("import", each, "--into", "ivy")
    for each in (wrong, book):
        (result,) = await emorag_json("import", each, "--into", "ivy", "--undo")
    assert (result["memories"], result["lore_entries"]) == (1, 1)
    again = await emorag("import", wrong, "--into", "ivy", "--undo")
    assert "nothing from this file" in again.stderr
    assert "remove it" in (await emorag("import", wrong, "--undo")).stderr


async def test_a_chat_stays_with_its_importer_unless_a_community_is_named(club, model, tmp_path):
    chat = tmp_path / "chat.txt"
    chat.write_text(
        "14/03/2024, 21:05 - Tom: What is the door code?\n14/03/2024, 21:06 - Ivy: It is 4417.\n"
    )

    async def knows(place):
        await club.say(place, MARA, "What is the door code?")
        return "4417" in model.prompt()

    said = (await emorag("import", chat, "--into", "holmes")).stdout
    assert "only in your own chats" in said
    assert [await knows(place) for place in (HALL, ELSEWHERE, dm(MARA))] == [False] * 3
    for user in ("Player", "Other"):
        await emorag("chat", "holmes", "--user", user, stdin="What is the door code?\n")
        assert ("4417" in model.prompt()) == (user == "Player")

    await emorag_json("import", chat, "--into", "holmes", "--community", HALL.community)
    assert [await knows(place) for place in (HALL, ELSEWHERE)] == [True, False]
    for where in ([], ["--community", HALL.community]):
        await emorag_json("export", "holmes", tmp_path / "out.json", *where)
        assert "4417" not in (tmp_path / "out.json").read_text()


async def test_a_card_replaces_a_character_only_by_its_id(home, file):
    first = file("first.json", card(description="Keeps bees."))
    second = file("second.json", card(description="A pirate."))
    await emorag_json("import", first)
    assert (
        "To replace ivy, import the file again with --id ivy."
        in (await emorag("import", second)).stdout
    )
    for path, expected in ((first, "ivy"), (second, "ivy-2")):
        assert (await emorag_json("import", path))[0]["id"] == expected
    assert "--id ivy --undo" in (await emorag("import", second, "--id", "ivy")).stdout
    assert "is back" in (await emorag("import", second, "--id", "ivy", "--undo")).stdout
    await emorag_json("export", "ivy", first)
    assert "Keeps bees." in first.read_text()


async def test_a_character_follows_its_own_folder_and_no_other(home, tmp_path):
    def folder(parent, description, *past):
        (path := tmp_path / parent / "ivy").mkdir(parents=True, exist_ok=True)
        (path / "character.toml").write_text(f'name = "Ivy"\ndescription = "{description}"')
        (path / "memories.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in past))
        return path

    async def state():
        await emorag_json("export", "ivy", tmp_path / "out.json")
        data = json.loads((tmp_path / "out.json").read_text())["data"]
        return data["description"], [m["text"] for m in data["extensions"]["emorag"]["memories"]]

    await emorag_json("import", folder("mine", "Bees.", "A gale."))
    assert (await emorag_json("import", folder("theirs", "Ships.", "A raid.")))[0]["id"] == "ivy-2"
    edited = folder("mine", "Wasps.", "A flood.")
    await emorag_json("import", edited)
    assert await state() == ("Wasps.", ["A flood."])
    await emorag_json("import", edited, "--undo")
    assert await state() == ("Bees.", ["A gale."])
    await emorag_json("import", folder("moved", "Hornets.", "A gale.", "A fair."))
    assert await state() == ("Hornets.", ["A gale.", "A fair."])
