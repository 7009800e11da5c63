"""The character that the owner's chat makes."""

import pytest

from tests.support.cards import json_card
from tests.support.cli import emorag, emorag_json
from tests.support.club import MARA
from tests.support.importing import whatsapp_export

pytestmark = pytest.mark.usefixtures("dialect")
SERVER = ("--community", "discord:1")


async def ids(*options):
    return {each["id"] for each in await emorag_json("characters", *options)}


async def test_only_its_importer_has_it_and_their_commands_find_it(home, model, tmp_path):
    chat = tmp_path / "Olga.txt"
    chat.write_bytes(whatsapp_export((MARA, "The door code is 4471."), (MARA, "Come at six.")))
    (made,) = await emorag_json("import", chat)
    assert made["id"] == "olga" and "olga" in await ids()
    assert "olga" not in await ids(*SERVER) | await ids("--user", "noor")
    (again,) = await emorag_json("import", chat, "--into", "olga")
    assert (again["memories"], again["added"]) == (2, 0)
    await emorag("chat", "olga", stdin="What is the door code?\n")
    assert "4471" in model.prompt()
    await emorag_json("export", "olga", tmp_path / "olga.json")
    await emorag_json("remove", "olga")
    assert "olga" not in await ids()


async def test_a_card_that_follows_the_chat_is_shared_and_keeps_the_chat(tmp_path):
    chat, card = tmp_path / "Ivy - 2025-03-14@21h05m09s.txt", tmp_path / "ivy.json"
    chat.write_text("Mara: Do they sting?\n\nIvy: Only the impatient.\n\n")
    card.write_bytes(json_card())
    (made,) = await emorag_json("import", chat, "--speaker", "Ivy")
    assert made["reach"] == "private" and "ivy" not in await ids(*SERVER)
    (shared,) = await emorag_json("import", card)
    assert (shared["id"], shared["memories"]) == ("ivy", 0) and "ivy" in await ids(*SERVER)
    (again,) = await emorag_json("import", chat, "--speaker", "Ivy")
    assert (again["memories"], again["added"], again["unshared"]) == (1, 0, False)


async def test_a_shared_namesake_does_not_publish_the_canon_of_their_own(tmp_path):
    chat, diary, card = (tmp_path / name for name in ("Ivy.txt", "diary.jsonl", "ivy.json"))
    chat.write_bytes(whatsapp_export((MARA, "The door code is 4471."), (MARA, "Come at six.")))
    diary.write_text('{"text": "I kept the key."}')
    card.write_bytes(json_card())
    await emorag_json("import", chat)
    (added,) = await emorag_json("import", diary, "--into", "ivy")
    (shared,) = await emorag_json("import", card)
    assert (added["memories"], added["unshared"], shared["memories"]) == (1, True, 0)
