"""Earlier play becomes a story."""

import re
from dataclasses import replace

import pytest

from emorag.core.actions.caller import Caller
from emorag.core.actions.play import stories
from emorag.core.errors import StorageError
from emorag.core.importing.stories import hidden_stories, keeping
from emorag.core.storage.story import gathering, records
from tests.bot.commands.play.test_stories import HIDDEN, THREAD, knows
from tests.bot.commands.play.test_story_settings import CHANNELS, OWN_TIME, in_force
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR, OWNER, VAULT, dm
from tests.support.databases import all_rows
from tests.support.story import all_told, chat, go_quiet, scribe

pytestmark = pytest.mark.usefixtures("dialect")
KEEP = "/story keep The Heist yes"


async def told(club, place, text):
    await club.say(place, MARA, text)
    await go_quiet(club)


async def story_in(club, model, place):
    """The chapters and facts in a new scene's prompt."""
    await club.say(place, ADMIN, "/reset")
    await club.say(place, NOOR, "What is new?")
    parts = re.findall(r"(?s)\[(?:The story so far|What you know to be true).*?\]", model.prompt())
    await club.say(place, NOOR, "/undo")
    return "\n".join(parts)


async def test_a_channels_play_moves_with_its_threads_and_the_scene_goes_on(club, model):
    said = {HALL: "marigold", THREAD: "thistle", HIDDEN: "juniper", GARDEN: "foxglove"}
    for place, word in said.items():
        await club.say(place, MARA, f"The password is {word}.")
    await club.say(HALL, MARA, "/remember My owl is called Pip.")
    await club.say(HALL, ADMIN, "/edit holmes memory I once kept an owl called Bramble.")
    before = await all_rows(club)
    assert "Only an admin" in await club.say(HALL, MARA, KEEP)
    shown = await club.say(HALL, ADMIN, "/story keep The Heist")
    assert "6 lines" in shown and "2 threads" in shown and KEEP in shown
    assert (await all_rows(club))["lines"] == before["lines"]

    assert "The Heist" in await club.say(HALL, ADMIN, KEEP)
    after = await all_rows(club)
    for table in ("lines", "memories"):
        assert {
            (e["id"], e["scope"].removesuffix("/story:1"), e["text"]) for e in after[table]
        } == {(e["id"], e["scope"], e["text"]) for e in before[table]}
    words = (*said.values(), "Pip", "Bramble")
    assert await knows(club, model, HALL, *words) == ["marigold", "thistle", "Pip", "Bramble"]
    assert model.requests[-1]["messages"][1]["content"].endswith("The password is marigold.")
    assert "juniper" in await knows(club, model, HIDDEN, *words)
    assert await knows(club, model, GARDEN, *words) == ["foxglove", "Bramble"]
    assert "already a story" in await club.say(THREAD, ADMIN, KEEP)
    assert "Nothing has been played" in await club.say(VAULT, ADMIN, KEEP)


async def test_its_settings_and_mutes_go_with_it(club, model):
    await club.say(HALL, ADMIN, "/scene A quiet inn.")
    await club.say(HALL, ADMIN, "/time Europe/Paris")
    await club.say(HALL, MARA, "/persona Vey: A smuggler.")
    await club.say(THREAD, ADMIN, "/scene The ship sinks.")
    await club.say(THREAD, MARA, "/persona Kit")
    await club.say(THREAD, MARA, "The password is thistle.")
    (row,) = await club.engine.database.fetch("SELECT id FROM memories WHERE scope <> 'canon'")
    await club.say(HALL, ADMIN, f"/mute {row['id']}")
    await club.say(HALL, ADMIN, KEEP)
    assert await in_force(club, model, HALL) == {*CHANNELS, OWN_TIME}
    assert not await knows(club, model, HALL, "thistle")
    assert {"The ship sinks.", "Kit: Hello"} <= await in_force(club, model, THREAD)
    await club.say(HALL, ADMIN, "/story archive")
    assert await in_force(club, model, HALL) == set(CHANNELS) - {"A quiet inn."}


@pytest.mark.parametrize("place", [VAULT, dm(ADMIN)], ids=["room", "private"])
async def test_it_never_widens_a_scope(club, model, place):
    await club.say(place, ADMIN, "The password is juniper.")
    await club.say(place, ADMIN, "/remember The password is thistle.")
    await club.say(place, ADMIN, KEEP)
    assert len(await knows(club, model, place, "juniper", "thistle", person=ADMIN)) == 2
    assert "can join" in await club.say(HALL, ADMIN, "/story join 1")
    assert not await knows(club, model, HALL, "juniper", "thistle", person=ADMIN)
    await club.say(place, ADMIN, "/story archive")
    assert not await knows(club, model, place, "juniper", "thistle", person=ADMIN)


async def test_each_version_of_a_fact_stays_with_its_channel(club, model):
    model.default = scribe
    await told(club, GARDEN, "The key is mine.")
    await told(club, HALL, "The key is stolen.")
    await told(club, HALL, "The gate is shut.")
    await told(club, GARDEN, "The gate is open.")
    await club.say(HALL, ADMIN, KEEP)
    for place, facts in ((HALL, {"stolen", "shut"}), (GARDEN, {"mine", "open"})):
        found = await story_in(club, model, place)
        assert set(re.findall(r"(?:Now|is) (mine|stolen|shut|open)", found)) == facts


@pytest.mark.parametrize("by_hand", [False, True])
async def test_an_arc_of_several_channels_is_unfolded_unless_a_person_wrote_it(
    club, model, by_hand
):
    model.default = scribe
    for number, place in enumerate((HALL, HALL, GARDEN, GARDEN, HALL, GARDEN)):
        await told(club, place, f"The mill{number} is old.")
    async with club.engine.database.transaction() as tx:
        rows = await tx.fetch("SELECT id FROM records WHERE kind = 'chapter' ORDER BY id")
        chapters = list((await records.by_id(tx, [row["id"] for row in rows])).values())
        known = (await records.witnesses(tx, [chapters[0].id]))[chapters[0].id]
        # An arc is filed under the channel that was being chronicled when it was folded.
        for at, name, place in ((0, "Ours", GARDEN), (2, "Theirs", HALL), (4, "Both", HALL)):
            arc = replace(
                chapters[at],
                kind="arc",
                text=f"{name} together.",
                conversation=place.conversation,
                by_hand=by_hand,
                replaces=frozenset(each.id for each in chapters[at : at + 2]),
            )
            await records.add(tx, arc, known)
    await club.say(HALL, ADMIN, KEEP)
    await club.engine.worker.drain()
    for place, parts in (
        (HALL, ["Ours", "Both" if by_hand else "mill4"]),
        (GARDEN, ["Theirs", "mill5"]),
    ):
        so_far = (await story_in(club, model, place)).partition("]")[0]
        assert re.findall(r"Ours|Theirs|Both|mill\d", so_far) == parts


async def test_a_turn_under_way_ends_up_in_the_story(club, model):
    await club.say(HALL, MARA, "The password is marigold.")

    async def threads(among):
        return [THREAD.conversation]

    async def meanwhile(_):
        await stories.keep(club.engine, Caller(OWNER, HALL), "", True, threads)
        return "Too late."

    await club.say(GARDEN, MARA, "Good evening.")
    model.script.append(meanwhile)
    assert await club.say(THREAD, MARA, "The password is thistle.") == "Quite so."
    assert len(await knows(club, model, HALL, "marigold", "thistle")) == 2
    assert not await knows(club, model, GARDEN, "marigold", "thistle")


async def test_a_move_that_is_cut_short_is_finished_after_a_restart(club, model, monkeypatch):
    await club.say(HALL, MARA, "The password is marigold.")
    await chat(club, HALL, MARA, 5)
    monkeypatch.setattr(keeping, "PAGE", 4)
    monkeypatch.setattr(hidden_stories, "PAGE", 4)
    move, calls = gathering.move_lines, iter(range(9))

    async def fail(*arguments):
        await move(*arguments)
        if next(calls) == 2:
            raise StorageError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(gathering, "move_lines", fail)
        assert "still moving" in await club.say(HALL, ADMIN, KEEP)
    await club.restart()
    for action in ("archive", "leave", "new", "export"):
        assert "still moving" in await club.say(HALL, ADMIN, f"/story {action}")
    await go_quiet(club)
    async with club.engine.database.transaction() as tx:
        assert await tx.fetch(
            "UPDATE jobs SET due_at = 0 WHERE kind = $1 RETURNING 1", keeping.GATHER
        )
    await club.engine.worker.drain()
    rows = await all_rows(club)
    assert {e["scope"] for table in ("lines", "memories", "records") for e in rows[table]} == {
        "canon",
        f"{HALL.scope}/story:1",
    }
    assert await knows(club, model, HALL, "marigold")
    assert "Archived" in await club.say(HALL, ADMIN, "/story archive")


@pytest.mark.parametrize("deleted", [False, True])
async def test_erasure_reaches_what_other_channels_drew_from_it(club, model, deleted):
    model.default = scribe
    await told(club, HALL, "The password is Zanzibar.")
    (row,) = await club.engine.database.fetch("SELECT id FROM memories WHERE scope <> 'canon'")
    # With its memory muted, the word reaches the other channel only through the chronicle.
    await club.say(HALL, ADMIN, f"/mute {row['id']}")
    model.script.append("It was Zanzibar. Mind the step.")
    await club.say(GARDEN, NOOR, "What was the password?")
    await club.say(HALL, ADMIN, KEEP)
    if deleted:
        await club.say(HALL, ADMIN, "/story archive")
        await club.say(HALL, ADMIN, "/story delete 1 yes")
        assert not await club.engine.database.fetch("SELECT 1 FROM records")
    assert "It was Zanzibar." in await all_told(club)
    await club.say(HALL, MARA, "/privacy erase yes")
    left = await all_told(club)
    assert "Mind the step." in left and "Zanzibar" not in left
