import pytest

from tests.support.cards import archive, card, json_card
from tests.support.cli import emorag, emorag_json
from tests.support.club import ADMIN, HALL, MARA, attached
from tests.support.sprites import pack, sprite, unpacked

pytestmark = pytest.mark.usefixtures("dialect")


async def test_a_pack_replaces_its_own_labels_and_outlasts_a_newer_card(club):
    async def bring(data, arguments="", person=ADMIN):
        return await club.say(HALL, person, f"/import {arguments}", attachment=attached(data))

    await bring(json_card())
    assert "no faces to export" in await club.say(HALL, ADMIN, "/export ivy zip")
    assert "Whose sprite pack is this?" in await bring(pack("joy"))
    assert "Only an admin" in await bring(pack("joy"), "into=ivy", MARA)
    assert "Faces: fear, joy." in await bring(pack("joy", "fear"), "into=ivy")
    other = archive({"joy.png": sprite("other")})
    assert "replaced the earlier pictures for: joy." in await bring(other, "into=ivy")
    await bring(json_card(card(description="A beekeeper.")))

    await club.say(HALL, ADMIN, "/export ivy zip")
    (sent,) = club.heard[-1].files
    assert unpacked(sent.data) == {"fear.png": sprite("fear"), "joy.png": sprite("other")}


@pytest.mark.parametrize("character", ["ivy", "holmes"])
async def test_packs_are_undone_in_turn(club, character):
    async def bring(data, arguments):
        return await club.say(HALL, ADMIN, f"/import {arguments}", attachment=attached(data))

    await bring(json_card(), "")
    first, second = pack("joy", "fear"), archive({"joy.png": sprite("other")})
    for each in (first, second, second):
        await bring(each, f"into={character}")
    assert "is back" in await bring(second, f"into={character} mode=undo")
    await club.say(HALL, ADMIN, f"/export {character} zip")
    assert unpacked(club.heard[-1].files[0].data) == unpacked(first)
    assert "edited" not in await bring(first, f"into={character} mode=undo")
    assert "no faces to export" in await club.say(HALL, ADMIN, f"/export {character} zip")


async def test_an_undo_sets_aside_a_community_s_edits_without_the_shared_text(club):
    faces = attached(pack("joy"))
    await club.say(HALL, ADMIN, "/import into=holmes", attachment=faces)
    await club.say(HALL, ADMIN, "/edit holmes personality Seasick.")
    await club.say(HALL, ADMIN, "/import into=holmes mode=undo", attachment=faces)
    aside = await club.engine.characters.with_id(HALL.community, "holmes-2")
    assert (aside.profile.personality, aside.profile.description) == ("Seasick.", "")


async def test_the_command_line_carries_faces_from_a_pack_through_a_card_to_a_pack(tmp_path):
    first, written, last = (tmp_path / name for name in ("first.zip", "anne.png", "last.zip"))
    first.write_bytes(pack("neutral", "fear"))
    assert "--into ID" in (await emorag("import", first)).stderr
    (result,) = await emorag_json("import", first, "--into", "anne")
    assert result["faces"] == ["fear", "neutral"] and result["memories"] > 0
    await emorag_json("export", "anne", written)
    (result,) = await emorag_json("import", written, "--id", "twin")
    assert result["faces"] == ["fear", "neutral"]
    await emorag_json("export", "twin", last)
    assert unpacked(last.read_bytes()) == unpacked(first.read_bytes())
