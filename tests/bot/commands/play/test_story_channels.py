"""A story that is told in several channels."""

import json
import time
from dataclasses import replace

import pytest

from emorag.core.actions.admin import maintenance
from emorag.core.places.place import Place
from emorag.core.removal import privacy
from tests.bot.commands.play.test_stories import exported, knows
from tests.bot.commands.play.test_story_settings import HEISTS, in_force, set_up
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, VAULT, attached
from tests.support.story import all_told, go_quiet, scribe

pytestmark = pytest.mark.usefixtures("dialect")
CRYPT = Place("discord:104", HALL.community, room="discord:104")
YARD = Place("discord:105", HALL.community)
WORDS = ("marigold", "thistle", "juniper")


async def play_in_three(club):
    await club.say(HALL, ADMIN, "/story new The Heist")
    for place, word in zip((HALL, GARDEN, VAULT), WORDS, strict=True):
        if place != HALL:
            await club.say(place, ADMIN, "/story join 1")
        await club.say(place, MARA, f"The password is {word}.")


async def test_its_channels_share_a_cast_a_note_personas_and_a_clock(club, model):
    await club.say(GARDEN, ADMIN, "/scene The ship sinks.")
    await set_up(club)
    assert "/story join 1" in await club.say(GARDEN, MARA, "/story")
    assert "Only an admin" in await club.say(GARDEN, MARA, "/story join 1")
    assert "can join" in await club.say(ELSEWHERE, ADMIN, "/story join 1")
    for place in (GARDEN, VAULT):
        await club.say(place, ADMIN, "/story join the heist")
        assert await in_force(club, model, place) == set(HEISTS)
    await club.say(GARDEN, MARA, "/persona Kit")
    await club.say(GARDEN, ADMIN, "/scene A quiet inn.")
    await club.say(VAULT, ADMIN, "/character switch holmes")
    changed = {"Kit: Hello", "A quiet inn.", "Sherlock Holmes"}
    for place in (HALL, GARDEN, VAULT):
        assert changed <= await in_force(club, model, place)
    await club.say(GARDEN, ADMIN, "/story leave")
    assert await in_force(club, model, GARDEN) == {
        "Sherlock Holmes",
        "The ship sinks.",
        "Europe/Paris",
    }


async def test_they_share_memories_and_chapters_within_their_audiences(club, model):
    model.default = scribe
    await club.say(GARDEN, MARA, "The password is foxglove.")
    await play_in_three(club)
    await club.say(VAULT, ADMIN, "/scene The code is samarkand.")
    await club.say(VAULT, MARA, "/persona Kit: From Timbuktu.")
    await go_quiet(club)
    words = (*WORDS, "foxglove", "samarkand", "Timbuktu")
    assert await knows(club, model, HALL, *words) == ["marigold", "thistle"]
    assert "Told: The password is thistle." in model.prompt()
    assert await knows(club, model, VAULT, *words) == [*WORDS, "samarkand", "Timbuktu"]
    assert await knows(club, model, YARD, *words) == ["foxglove"]
    for place, held in ((GARDEN, WORDS[:2]), (VAULT, (*WORDS, "samarkand", "Timbuktu"))):
        file = await exported(club, place)
        assert tuple(word for word in words if word.encode() in file) == held

    await club.say(GARDEN, ADMIN, "/story leave")
    assert await knows(club, model, GARDEN, *words) == ["foxglove"]
    assert await knows(club, model, HALL, *words) == ["marigold", "thistle"]
    assert GARDEN.conversation in await club.router.open_conversations(HALL.community)
    await club.router.restrict(replace(GARDEN, room=GARDEN.conversation))
    assert await knows(club, model, HALL, *words) == ["marigold"]


@pytest.mark.parametrize("later", [False, True], ids=["from the start", "later"])
async def test_a_restricted_story_is_unknown_to_other_audiences(club, model, later):
    await club.say(replace(VAULT, room=None) if later else VAULT, ADMIN, "/story new The Coup")
    if later:
        assert await club.router.open_conversations(HALL.community) == [VAULT.conversation]
        await club.router.restrict(VAULT)
    await club.say(VAULT, ADMIN, "/scene The code is samarkand.")
    await club.say(VAULT, MARA, "The password is juniper.")
    for place in (HALL, CRYPT):
        assert "Coup" not in await club.say(place, ADMIN, "/story")
        for action in ("join", "resume", "export", "delete"):
            answers = {await club.say(place, ADMIN, f"/story {action} {n}") for n in (1, 99)}
            assert len(answers) == 1
    await club.router.set_audiences(HALL.community, {VAULT.room: "a", CRYPT.room: "a"})
    assert "The Coup" in await club.say(CRYPT, ADMIN, "/story join 1")
    assert len(await knows(club, model, CRYPT, "juniper", "samarkand")) == 2
    await club.say(CRYPT, ADMIN, "/scene The code is kathmandu.")
    await club.router.set_audiences(HALL.community, {VAULT.room: "a", CRYPT.room: "b"})
    assert not await knows(club, model, VAULT, "kathmandu")

    await club.router.set_audiences(HALL.community, {CRYPT.room: "b"})
    await club.say(replace(VAULT, room=None), ADMIN, "/story resume 1")
    assert "The Coup" in await club.say(HALL, ADMIN, "/story join 1")
    assert not await knows(club, model, HALL, "juniper", "samarkand", "kathmandu")


async def test_it_is_archived_resumed_and_deleted_in_all_its_channels(club, model):
    await play_in_three(club)
    await club.say(YARD, ADMIN, "/story join 1")
    await club.say(YARD, ADMIN, "/story leave")
    assert "another channel" in await club.say(YARD, ADMIN, "/story delete 1 yes")
    assert "all its channels" in await club.say(GARDEN, ADMIN, "/story archive")
    for place in (HALL, GARDEN, VAULT):
        assert not await knows(club, model, place, *WORDS)
    await club.say(GARDEN, ADMIN, "/story new The Wreck")
    await club.say(HALL, ADMIN, "/story resume 1")
    playing = [(await club.engine.settings_at(e)).place.story for e in (HALL, GARDEN, VAULT, YARD)]
    assert playing == [1, 2, 1, None]

    await club.say(HALL, ADMIN, "/story new")
    assert await knows(club, model, VAULT, *WORDS) == list(WORDS)
    await club.say(VAULT, ADMIN, "/story archive")
    await club.say(GARDEN, ADMIN, "/story delete 1 yes")
    left = await all_told(club)
    assert not any(word in left for word in WORDS)
    assert "Heist" not in await club.say(VAULT, ADMIN, "/story")


async def test_erasure_and_retention_reach_all_its_channels(club, model):
    model.default = scribe
    await play_in_three(club)
    await club.say(HALL, MARA, "The password is Zanzibar.")
    model.script.append("It was Zanzibar. Mind the step.")
    await club.say(GARDEN, NOOR, "Which password was it?")
    await go_quiet(club)
    await club.say(HALL, MARA, "/privacy erase yes")
    await club.engine.worker.drain()
    db = club.engine.database
    left = await all_told(club)
    assert "Mind the step." in left
    assert not any(word in left for word in (*WORDS, "Zanzibar"))
    await privacy.remove_older_than(db, time.time())
    assert await club.remembered() == []
    assert "Now playing" in await club.say(GARDEN, NOOR, "/story")
    await maintenance.set_present(club.engine, HALL.community, present=False)
    await privacy.remove_community(db, HALL.community)
    assert not await db.fetch("SELECT 1 FROM story_channels")


async def test_topics_join_a_story_that_followed_its_group(club, model):
    old, new = (Place(chat, chat) for chat in ("telegram:-5", "telegram:-1005"))
    topic = Place(f"{new.community}/7", new.community)
    club.router._outbox.adapters["telegram"] = club
    await club.say(old, ADMIN, "/scene The ship sinks.")
    await club.say(old, MARA, "The password is marigold.")
    await club.say(old, ADMIN, "/story keep yes")
    await club.router.moved(old.community, new.community)
    assert not await knows(club, model, topic, "marigold")
    await club.say(topic, ADMIN, "/story join 1")
    for place in (new, topic):
        assert len(await knows(club, model, place, "marigold", "sinks")) == 2


async def test_its_file_plays_on_in_one_channel(club, model):
    await play_in_three(club)
    data = await exported(club, GARDEN)
    assert [line["text"] for line in json.loads(data)["lines"] if line.get("in_scene")] == [
        "The password is thistle.",
        "Quite so.",
    ]
    await club.say(ELSEWHERE, ADMIN, "/story import", attachment=attached(data))
    assert await knows(club, model, ELSEWHERE, *WORDS) == ["marigold", "thistle"]
