"""Cards that meet a character, or memories, that are there already."""

import json

import pytest

from emorag.core.actions.caller import SHARED, Caller
from emorag.core.actions.forms import Edit, version
from emorag.core.actions.memory import managing as actions
from emorag.core.memory.scope import CANON
from emorag.core.places.place import Person
from emorag.core.storage.memory import characters, memories
from tests.support.cards import card, entry, png_card, world_info
from tests.support.cli import emorag_json
from tests.support.club import ADMIN, ELSEWHERE, HALL, OWNER
from tests.support.importing import bring, exported

pytestmark = pytest.mark.usefixtures("dialect")


def remembering(*past, **fields):
    return card(extensions={"emorag": {"memories": [{"text": t} for t in past]}}, **fields)


BEES = png_card(remembering("A gale.", description="Keeps bees.", lore=[entry(["moss"])]))
PIRATE = remembering("A gale.", "A raid.", description="A pirate.")


async def canon(club, community, character_id):
    character = await club.engine.characters.with_id(community, character_id)
    ids = await memories.changed_ids(club.engine.database, character.key, CANON)
    return list((await memories.visible(club.engine.database, ids, [CANON])).values())


async def state(club, character_id="ivy"):
    character = await club.engine.characters.with_id(HALL.community, character_id)
    files = await characters.assets(club.engine.database, character.owner, character_id)
    past = [each.memory.text for each in await canon(club, HALL.community, character_id)]
    return character.profile, files, past


async def test_a_different_card_with_a_name_in_use_is_kept_beside_it(club):
    await bring(club, HALL, BEES)
    before = await state(club)
    said = await bring(club, HALL, PIRATE)
    assert "Ivy (ivy-2)" in said and "both are kept" in said and "id=ivy." in said
    assert "Ivy (ivy-2): 2 memories (0 new)" in await bring(club, HALL, PIRATE)
    assert "(holmes-2)" in await bring(club, HALL, card("Holmes"))
    assert await state(club) == before and before[1]


async def test_a_character_that_was_made_in_chat_is_not_replaced_either(club):
    await club.say(HALL, ADMIN, "/create Ivy\nA ferrywoman.")
    assert "(ivy-2)" in await bring(club, HALL, PIRATE)


async def test_a_card_fills_in_a_character_that_has_only_a_name(club):
    await bring(club, HALL, [{"text": "A fair."}], "id=ivy")
    assert "Ivy (ivy): 3 memories" in await bring(club, HALL, PIRATE)


async def test_replacements_are_undone_in_turn(club):
    third, states = card(description="A nun."), []
    for each in (BEES, PIRATE, third):
        await bring(club, HALL, each, "id=ivy")
        states.append(await state(club))
    assert [each[0].description for each in states] == ["Keeps bees.", "A pirate.", "A nun."]
    assert "Undo that first" in await bring(club, HALL, PIRATE, "id=ivy mode=undo")
    for each, earlier in ((third, states[1]), (PIRATE, states[0])):
        said = await bring(club, HALL, each, "id=ivy mode=undo")
        assert "is back" in said and "edited" not in said
        assert await state(club) == earlier


async def test_an_undo_keeps_later_edits_as_another_character(club):
    await bring(club, HALL, BEES)
    await bring(club, HALL, PIRATE, "id=ivy")
    await club.say(HALL, ADMIN, "/edit ivy personality Seasick.")
    assert "kept as ivy-2" in await bring(club, HALL, PIRATE, "mode=undo")
    assert (await state(club))[0].description == "Keeps bees."
    assert (await state(club, "ivy-2"))[0].personality == "Seasick."


@pytest.mark.parametrize("character", ["ivy", "holmes"])
async def test_a_lorebook_s_earlier_edition_comes_back(club, character):
    await bring(club, HALL, BEES)
    await bring(club, HALL, world_info(mill="Haunted.", well="Dry."), f"into={character}")
    before, edited = await state(club, character), world_info(mill="Burnt.")
    assert "replaced or removed 2" in await bring(club, HALL, edited, f"into={character}")
    assert "is back" in await bring(club, HALL, edited, f"into={character} mode=undo")
    assert await state(club, character) == before


async def test_a_card_that_was_added_gives_back_the_lore_and_takes_its_memories(club):
    await bring(club, HALL, BEES)
    await bring(club, HALL, card("Tom", lore=[entry(["oak"], "Old.")]), "into=ivy")
    before, newer = await state(club), remembering("A fair.", name="Tom", lore=[entry(["oak"])])
    assert "replaced or removed 1" in await bring(club, HALL, newer, "into=ivy")
    await bring(club, HALL, newer, "into=ivy mode=undo")
    assert await state(club) == before


async def test_only_the_last_few_cards_are_kept(club):
    for number in range(8):
        await bring(club, HALL, card(description=f"Draft {number}."), "id=ivy")
    assert len(await club.engine.database.fetch("SELECT id FROM earlier_cards")) == 5


async def mark(club, caller, stored):
    """Corrects and pins a memory, and sets its feeling."""
    now = actions.texts_of(stored)
    changed = {"text": "A gale took ten hives.", "feeling": "disgust"}
    edits = {name: Edit(text, version(now[name])) for name, text in changed.items()}
    await actions.correct(club.engine, caller, stored.id, edits)
    await actions.set_pinned(club.engine, caller, [stored.id], True)
    async with club.engine.database.transaction() as tx:
        await tx.execute("UPDATE memories SET rater = 'person' WHERE id = $1", stored.id)


def essentials(found):
    return [
        (s.memory.text, s.pinned_for, s.encoding.rater == "person" and s.encoding.emotion.tolist())
        for s in found
    ]


@pytest.mark.parametrize("format", ["json", "png", "charx"])
async def test_a_corrected_pinned_memory_comes_back_unchanged(club, format):
    original = remembering("A gale.", "A gale.", "A raid.", lore=[entry(["moss"])])
    await bring(club, HALL, original)
    admin = Caller(OWNER, HALL)
    await mark(club, admin, (await canon(club, HALL.community, "ivy"))[0])
    before = essentials(await canon(club, HALL.community, "ivy"))
    assert before[0][:2] == ("A gale took ten hives.", "*") and before[0][2]
    file = await exported(club, HALL, "ivy", format)
    for place in (HALL, ELSEWHERE):
        for content, arguments in (
            (file, ""),
            (file, "into=ivy"),
            (file, "id=ivy"),
            (original, "into=ivy"),
        ):
            assert "Ivy (ivy): 3 memories" in await bring(club, place, content, arguments)
            assert essentials(await canon(club, place.community, "ivy")) == before


async def test_a_correction_reaches_a_copy_that_has_the_original(club):
    for place in (HALL, ELSEWHERE):
        await bring(club, place, PIRATE)
    await mark(club, Caller(OWNER, HALL), (await canon(club, HALL.community, "ivy"))[0])
    await bring(club, ELSEWHERE, await exported(club, HALL, "ivy"))
    here, there = [essentials(await canon(club, p.community, "ivy")) for p in (HALL, ELSEWHERE)]
    assert here == there


async def test_a_card_from_before_marks_were_exported_doubles_nothing(club, tmp_path):
    operator = Caller(Person("terminal:player", "Player"), SHARED)
    await mark(club, operator, (await canon(club, "", "wukong"))[0])
    before, path = essentials(await canon(club, "", "wukong")), tmp_path / "card.json"
    await emorag_json("export", "wukong", path)
    value = json.loads(path.read_bytes())
    for field in ("corrects", "pinned", "feeling"):
        del value["data"]["extensions"]["emorag"]["memories"][0][field]
    path.write_text(json.dumps(value))
    (result,) = await emorag_json("import", path)
    assert (result["id"], result["added"]) == ("wukong", 0)
    assert essentials(await canon(club, "", "wukong")) == before


async def test_undoing_a_card_takes_none_of_the_memories_that_it_was_exported_from(club):
    await bring(club, HALL, PIRATE)
    file = await exported(club, HALL, "ivy")
    await bring(club, HALL, file, "into=ivy")
    assert "nothing from this file" in await bring(club, HALL, file, "into=ivy mode=undo")
