"""A separate story owns its cast, scene note, personas and clock."""

import json
import time
from dataclasses import replace

import pytest

from emorag.core.places.place import Place
from emorag.core.removal import privacy
from emorag.core.storage.people.relocation import move_community
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, attached, dm

pytestmark = pytest.mark.usefixtures("dialect")
THREAD = replace(HALL, conversation="discord:111", parent=HALL.conversation)
CHANNELS = ("Sherlock Holmes", "A quiet inn.", "Vey: Hello", "A smuggler.", "Europe/Paris")
OWN_TIME = "Real time is off"
HEISTS = ("Anne", "The vault floods.", "Vey: Hello", "A vampire.", "Asia/Tokyo", OWN_TIME)
EVERY = dict.fromkeys((*CHANNELS, *HEISTS, "The ship sinks.", "Kit: Hello"))


async def in_force(club, model, place):
    await club.say(place, MARA, "Hello")
    shown = await club.say(place, MARA, "/time") + await club.say(place, MARA, "/scene")
    seen = shown + model.prompt()
    present = shown.partition("Present:")[2]
    return {e for e in EVERY if e in (present if e in ("Anne", "Sherlock Holmes") else seen)}


async def set_up(club):
    await club.say(HALL, ADMIN, "/scene A quiet inn.")
    await club.say(HALL, ADMIN, "/time Europe/Paris")
    await club.say(HALL, MARA, "/persona Vey: A smuggler.")
    await club.say(HALL, ADMIN, "/story new The Heist")
    await club.say(HALL, ADMIN, "/character switch anne")
    await club.say(HALL, ADMIN, "/scene The vault floods.")
    await club.say(HALL, ADMIN, "/time Asia/Tokyo")
    await club.say(HALL, ADMIN, "/time off")
    await club.say(HALL, MARA, "/persona Vey: A vampire.")


async def test_each_story_and_the_channel_keep_their_own(club, model):
    await set_up(club)
    assert await in_force(club, model, HALL) == set(HEISTS)
    assert await in_force(club, model, THREAD) == set(HEISTS)
    assert "Europe/Paris" in await club.say(GARDEN, MARA, "/time")

    assert "Present: Sherlock Holmes" in await club.say(HALL, ADMIN, "/story new The Wreck")
    assert await in_force(club, model, HALL) == {*CHANNELS, OWN_TIME} - {"A quiet inn."}
    await club.say(HALL, ADMIN, "/scene The ship sinks.")
    await club.say(HALL, MARA, "/persona Kit")
    await club.say(HALL, ADMIN, "/story export 1")
    file = club.heard[-1].files[0].data
    assert b"sinks" not in file and b"Kit" not in file
    assert json.loads(file)["zone"] == "Asia/Tokyo"

    await club.say(HALL, ADMIN, "/story archive")
    assert await in_force(club, model, HALL) == set(CHANNELS)
    assert "Kit" not in await club.say(HALL, MARA, "/persona")
    await club.say(HALL, ADMIN, "/story resume 1")
    assert await in_force(club, model, HALL) == set(HEISTS)

    for place in (HALL, ELSEWHERE):
        await club.say(place, ADMIN, "/story import", attachment=attached(file))
        assert await in_force(club, model, place) == set(HEISTS)
    await club.say(HALL, ADMIN, "/story archive")
    assert await in_force(club, model, HALL) == set(CHANNELS)

    for number in (1, 2, 3):
        await club.say(HALL, ADMIN, f"/story delete {number} yes")
    for table in ("preferences", "personas", "persona_choices"):
        query = f"SELECT * FROM {table} WHERE community = $1"
        left = str([dict(row) for row in await club.engine.database.fetch(query, HALL.community)])
        assert not any(word in left for word in ("/story:", "vampire", "Kit", "floods"))


async def test_a_change_elsewhere_does_not_reach_a_story(club, model):
    await club.say(GARDEN, MARA, "/persona Vey: A smuggler. where=community")
    await club.say(HALL, ADMIN, "/story new")
    await club.say(GARDEN, MARA, "/persona Vey: A vampire. where=community")
    await club.say(GARDEN, MARA, "/persona Kit where=community")
    await club.say(GARDEN, ADMIN, "/character switch anne community")
    await club.say(GARDEN, ADMIN, "/time Asia/Tokyo")
    unchanged = {"Sherlock Holmes", "Vey: Hello", "A smuggler.", OWN_TIME}
    assert await in_force(club, model, HALL) == unchanged

    await club.say(HALL, ADMIN, "/time Europe/Paris community")
    await club.say(HALL, MARA, "/persona - where=community")
    for place in (HALL, GARDEN):
        assert "Europe/Paris" in await club.say(place, MARA, "/time")
        assert "you are **Mara**" in await club.say(place, MARA, "/persona")


async def test_a_threads_own_choices_belong_to_the_story_too(club):
    await club.say(THREAD, ADMIN, "/scene A quiet inn.")
    await club.say(HALL, ADMIN, "/story new")
    assert "quiet inn" not in await club.say(THREAD, ADMIN, "/scene")
    await club.say(THREAD, ADMIN, "/scene The ship sinks.")
    assert "sinks" not in await club.say(HALL, ADMIN, "/scene")
    await club.say(HALL, ADMIN, "/story archive")
    assert "quiet inn" in await club.say(THREAD, ADMIN, "/scene")
    await club.say(HALL, ADMIN, "/story resume 1")
    assert "sinks" in await club.say(THREAD, ADMIN, "/scene")


async def test_they_follow_a_group_to_its_new_id_and_last_while_the_story_has_lines(club):
    old, new = (Place(chat, chat) for chat in ("telegram:-5", "telegram:-1005"))
    club.router._outbox.adapters["telegram"] = club
    await club.say(old, ADMIN, "/story new")
    await club.say(old, ADMIN, "/scene The ship sinks.")
    await club.say(old, NOOR, "/persona Kit")
    cutoff = time.time()
    await club.say(old, NOOR, "/start")
    async with club.engine.database.transaction() as tx:
        await move_community(tx, old.community, new.community, was_listed=False)
    await privacy.remove_older_than(club.engine.database, cutoff)
    assert "sinks" in await club.say(new, ADMIN, "/scene")
    assert "you are **Kit**" in await club.say(new, NOOR, "/persona")


async def test_those_of_a_story_in_a_dm_are_erased_with_their_person(club):
    for said in ("/story new", "/character switch anne", "/persona Vey", "/privacy erase yes"):
        await club.say(dm(MARA), MARA, said)
    for table in ("preferences", "persona_choices"):
        assert not await club.engine.database.fetch(f"SELECT 1 FROM {table}")
