"""Separate stories, and a person's own lines in their DMs."""

import json
from dataclasses import replace

import pytest

from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, attached, dm
from tests.support.story import digest, go_quiet, line_number, takes_notes

pytestmark = pytest.mark.usefixtures("dialect")
QUESTION = "What is the password, and what is my owl called?"
THREAD = replace(HALL, conversation="discord:111", parent=HALL.conversation)
HIDDEN = replace(THREAD, conversation="discord:112", room="discord:112")


async def knows(club, model, place, *words, person=MARA):
    await club.say(place, person, QUESTION)
    return [word for word in words if word in model.prompt()]


async def exported(club, place):
    await club.say(place, ADMIN, "/story export")
    return club.heard[-1].files[0].data


async def test_a_story_shares_nothing_but_canon(club, model):
    await club.say(HALL, MARA, "The password is marigold.")
    await club.say(HALL, ADMIN, "/edit holmes memory I once kept an owl called Bramble.")
    assert "Only an admin" in await club.say(HALL, MARA, "/story new")
    await club.say(HALL, ADMIN, "/story new The Heist")
    await club.say(HALL, MARA, "The password is thistle.")
    await club.say(HALL, MARA, "/remember My owl is called Pip.")
    await club.say(HIDDEN, MARA, "The password is juniper.")
    words = ("marigold", "thistle", "Pip", "juniper", "Bramble")
    assert await knows(club, model, THREAD, *words) == ["thistle", "Pip", "Bramble"]
    assert await knows(club, model, GARDEN, *words) == ["marigold", "Bramble"]
    assert b"juniper" not in await exported(club, HALL)

    await club.say(HALL, ADMIN, "/story new")
    assert await knows(club, model, HALL, *words) == ["Bramble"]
    await club.say(HALL, ADMIN, "/story archive")
    assert await knows(club, model, HALL, *words) == ["marigold", "Bramble"]
    assert "by its number" in await club.say(GARDEN, ADMIN, "/story resume 1")
    await club.say(HALL, ADMIN, "/story resume the heist")
    assert await knows(club, model, HALL, *words) == ["thistle", "Pip", "Bramble"]

    assert "Archive it first" in await club.say(HALL, ADMIN, "/story delete 1 yes")
    await club.say(HALL, ADMIN, "/story archive")
    await club.say(HALL, ADMIN, "/story delete 1")
    assert "thistle" in str(await club.remembered())
    await club.say(HALL, ADMIN, "/story delete 1 yes")
    left = str(await club.remembered())
    assert not any(word in left for word in ("thistle", "juniper"))


async def test_a_story_follows_its_channel_into_a_room(club, model):
    await club.say(HALL, ADMIN, "/story new")
    await club.say(HALL, MARA, "The password is thistle.")
    assert await club.router.open_conversations(HALL.community) == [HALL.conversation]
    await club.router.restrict(closed := replace(HALL, room=HALL.conversation))
    assert await knows(club, model, closed, "thistle")
    assert not await knows(club, model, HALL, "thistle")


async def test_erasure_reaches_an_imported_copy_and_an_import_respects_it(club, model):
    def reply(body):
        if not takes_notes(body):
            return "Quite so."
        note = {"about": "Noor", "kind": "home", "fact": "lives in Leeds"}
        return digest(note | {"lines": [line_number(body, "Leeds")]})

    model.default = reply
    await club.say(HALL, ADMIN, "/story new")
    await club.say(HALL, MARA, "My owl is called Pip.")
    model.script.append("Mara has an owl called Pip.")
    await club.say(HALL, NOOR, "I live in Leeds. Any news?")
    await go_quiet(club)
    file = attached(await exported(club, HALL))
    await club.say(ELSEWHERE, ADMIN, "/story", attachment=file)
    assert "lives in Leeds" in await club.say(ELSEWHERE, NOOR, "/notes")
    assert await knows(club, model, ELSEWHERE, "Pip", person=NOOR)

    await club.say(HALL, MARA, "/privacy erase yes")
    assert not await knows(club, model, ELSEWHERE, "Pip", person=NOOR)
    assert "Left out: 1 player " in await club.say(GARDEN, ADMIN, "/story import", attachment=file)
    assert await knows(club, model, GARDEN, "Pip", "Leeds", person=NOOR) == ["Leeds"]
    assert "Pip" not in str(await club.remembered())


async def test_a_bad_story_file_changes_nothing(club):
    await club.say(HALL, ADMIN, "/story new")
    await club.say(HALL, MARA, "Good evening.")
    good = json.loads(await exported(club, HALL))
    for change, words in (
        ({"format": "card"}, "go to /import"),
        ({"version": 99}, "newer release"),
        ({"cast": ["bob"]}, "needs bob"),
        ({"lines": [{"id": 1}]}, "is missing"),
    ):
        file = attached(json.dumps(good | change).encode())
        assert words in await club.say(GARDEN, ADMIN, "/story import", attachment=file)
    assert "shares its memories" in await club.say(GARDEN, ADMIN, "/story")


async def test_a_linked_dm_recalls_only_its_persons_open_lines(club, model):
    vault = replace(GARDEN, room=GARDEN.conversation)
    await club.say(HALL, MARA, "My owl is called Pip.")
    await club.say(HALL, NOOR, "The password is marigold.")
    await club.say(vault, MARA, "The password is juniper.")
    await club.say(ELSEWHERE, ADMIN, "/story new")
    await club.say(ELSEWHERE, MARA, "The password is thistle.")
    await club.say(dm(MARA), MARA, "The password is foxglove.")
    words = ("Pip", "marigold", "juniper", "thistle")
    assert not await knows(club, model, dm(MARA), *words)
    await club.say(HALL, MARA, "/privacy link")
    assert await knows(club, model, dm(MARA), *words) == ["Pip"]
    assert not await knows(club, model, dm(NOOR), "Pip", person=NOOR)
    assert not await knows(club, model, HALL, "foxglove")
    await club.say(dm(MARA), MARA, "/privacy unlink")
    assert not await knows(club, model, dm(MARA), *words)


async def test_a_story_in_a_dm_is_exported_and_erased_with_its_person(club):
    await club.say(dm(MARA), MARA, "/story new Foxglove Farm")
    await club.say(dm(MARA), MARA, "My owl is called Pip.")
    await club.say(dm(MARA), MARA, "/privacy export")
    held = json.loads(next(m for m in club.heard if m.files).files[0].data)
    assert [each["name"] for each in held["stories"]] == ["Foxglove Farm"]
    await club.say(dm(MARA), MARA, "/privacy erase yes")
    assert await club.remembered() == []
    assert not await club.engine.database.fetch("SELECT 1 FROM stories")
