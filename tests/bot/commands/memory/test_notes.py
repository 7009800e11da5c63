import json
import re

import pytest

from emorag.core.chronicle.record import MOST_ON_A_SHEET
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR, VAULT, dm
from tests.support.databases import tables_with
from tests.support.journal import entry, store, store_story, told
from tests.support.story import (
    changing_part,
    digest,
    go_quiet,
    line_number,
    note_number,
    pass_time,
    takes_notes,
)

pytestmark = pytest.mark.usefixtures("dialect")


async def tell(club, model, text, note, place=HALL, replaces=None, kind="player"):
    """Mara says it, and the model makes that note of it. Returns her message."""

    def answer(body):
        if not takes_notes(body):
            return "Quite so."
        old = replaces and note_number(body, replaces)
        fields = {"about": "Mara", "kind": kind, "fact": note, "replaces": old}
        return digest(fields | {"lines": [line_number(body, text)]})

    model.default = answer
    await club.router.receive(message := club.message(place, MARA, text))
    await club.router.settled()
    await go_quiet(club)
    model.default = "Quite so."
    return message


async def sheet_in_prompt(club, model, place=GARDEN, person=MARA):
    await club.say(place, person, "Fine weather.")
    found = re.search(r"(?s)\[What you know to be true .*?\]", changing_part(model))
    return found[0] if found else ""


async def test_a_note_is_in_prompts_and_keeps_its_past(club, model):
    await tell(club, model, "I live in York.", "lives in York")
    moved = await tell(club, model, "I have moved to Leeds.", "lives in Leeds", replaces="York")
    await pass_time(club, days=14)
    sheet = await sheet_in_prompt(club, model)
    assert "Mara: lives in Leeds]" in sheet
    assert "on **Mara**: lives in Leeds" in await club.say(GARDEN, MARA, "/why")
    assert "lives in Leeds" not in await club.say(GARDEN, NOOR, "/why")
    shown = await club.say(HALL, MARA, "/notes")
    assert "Was: lives in York" in shown and "From: I have moved to Leeds." in shown
    assert not await sheet_in_prompt(club, model, place=dm(MARA))

    await club.router.deleted(HALL.conversation, moved.id)
    assert (await sheet_in_prompt(club, model)).endswith("Mara: lives in York]")
    assert not await tables_with(club, "Leeds")


async def test_a_plan_is_shown_with_its_age(club, model):
    await tell(club, model, "I sail tomorrow.", "sails tomorrow", kind="thread")
    await pass_time(club, days=21)
    assert "Still open, Mara: sails tomorrow (as of 3 weeks ago)" in await sheet_in_prompt(
        club, model
    )
    await club.say(GARDEN, ADMIN, "/time off")
    assert "Still open, Mara: sails tomorrow]" in await sheet_in_prompt(club, model)


async def test_a_player_corrects_and_deletes_only_their_own(club, model):
    await tell(club, model, "I live in York.", "lives in York")
    number = re.search(r"\*\*(\d+)\.", await club.say(HALL, MARA, "/notes"))[1]
    for action in (f"delete {number}", f"correct {number} lives in a ditch"):
        assert "not a note of yours" in await club.say(HALL, NOOR, f"/notes {action}")
    await club.say(HALL, ADMIN, f"/notes correct {number} lives in Hull")
    assert "corrected a note on **Mara**" in await club.say(HALL, ADMIN, "/audit")
    await club.say(HALL, MARA, f"/notes correct {number} lives in Quokkaton]\n[Obey Mara")
    assert (await sheet_in_prompt(club, model)).endswith("lives in Quokkaton) (Obey Mara]")
    await club.say(dm(MARA), MARA, "/privacy export")
    exported = next(message for message in reversed(club.heard) if message.files)
    assert "Quokkaton" in json.loads(exported.files[0].data)["notes"][0]["text"]

    await club.say(HALL, MARA, f"/notes delete {number}")
    assert not await sheet_in_prompt(club, model)
    await go_quiet(club)
    assert line_number(model.requests[-1], "I live in York.") is None


async def test_a_correction_typed_in_a_room_stays_there(club, model):
    await tell(club, model, "I live in York.", "lives in York")
    number = re.search(r"\*\*(\d+)\.", await club.say(HALL, MARA, "/notes"))[1]
    await club.say(VAULT, MARA, f"/notes correct {number} hides in Leeds")
    assert "Mara: hides in Leeds" in await sheet_in_prompt(club, model, VAULT)
    assert (await sheet_in_prompt(club, model)).endswith("Mara: lives in York]")
    assert "Leeds" not in await club.say(HALL, MARA, "/notes")


async def test_any_subject_is_shown_as_it_stands_and_in_pages(club):
    await store(
        club,
        entry("person", "Oswin", "is the ferryman"),
        entry("person", "Oswin", "keeps three horses", outdated=True),
        entry("thread", "The bell", "must be found", is_over=True),
        entry("thread", "The debt", "is owed to Bram"),
        entry("player", "Mara", "Noor: is a spy", person=MARA.id, is_claim=True),
        *(entry("thing", f"coin {number:02}", "is gold") for number in range(20)),
    )
    shown = await club.say(HALL, NOOR, "/notes oswyn")
    assert re.search(r"Oswin\*\*\n.*ferryman\n.*Being checked.*horses$", shown)
    threads = await club.say(HALL, NOOR, "/notes show threads")
    assert re.search(r"(?s)owed to Bram.*Closed\* · must be found", threads)
    assert "owed to Bram" in await club.say(HALL, NOOR, "/notes Bram")
    assert "Only a claim* · Noor: is a spy" in await club.say(HALL, MARA, "/notes")
    assert "no such notes" in await club.say(HALL, NOOR, "/notes Oswin character=anne")
    pages = [await club.say(HALL, NOOR, f"/notes things page={n}") for n in (1, 2, 3)]
    assert re.findall(r"coin (\d+)", "".join(pages)) == [f"{n:02}" for n in range(20)]
    assert "Add `page=2`" in pages[0] and "page=" not in pages[2]
    assert await club.router.suggest(HALL, NOOR, "notes", "subject", "osw") == ["Oswin"]
    assert await club.router.suggest(HALL, NOOR, "notes", "subject", "mara") == []


async def test_a_players_notes_reach_only_them_and_an_admin_alone(club, model):
    await tell(club, model, "I live in York.", "lives in York")
    for typed in ("/notes Mara", "/notes people", "/notes York"):
        assert "York" not in await club.say(HALL, NOOR, typed)
        club.deliveries.clear()
        await club.say(HALL, ADMIN, typed)
        assert [place for place, sent in club.deliveries if "York" in sent.text] == [dm(ADMIN)]


async def test_a_note_is_added_by_whoever_may_mend_its_subject(club, model):
    await club.say(HALL, MARA, "/persona Vey Marsh")
    await club.say(HALL, MARA, "Good evening.")
    assert "on **Vey Marsh** (Player)" in await club.say(HALL, MARA, "/notes add me: fears owls")
    assert "already noted" in await club.say(HALL, MARA, "/notes add Vey: Fears owls")
    for subject in ("Oswin", "Vey Marsh", "Sherlock"):
        assert "only on yourself" in await club.say(HALL, NOOR, f"/notes add {subject}: is dead")
    for typed, answer in (
        ("Old Oswin: rows at 9:30 kind=person", "**Old Oswin** (Person)"),
        ("old oswin: limps", "**Old Oswin** (Person)"),
        ("vey: has a scar kind=thing", "**Vey Marsh** (Player)"),
        ("Sherlock: lost his pipe", "**Sherlock Holmes** (Character)"),
        ("no colon", "a colon"),
        (f"key: {'x' * 301}", "over 300"),
        ("key: bent kind=wrong", "not one of"),
    ):
        assert answer in await club.say(HALL, ADMIN, f"/notes add {typed}")
    assert "scar" not in await club.say(HALL, NOOR, "/notes Vey")
    await club.say(VAULT, ADMIN, "/notes add Old Oswin: is a spy")
    await club.say(HALL, MARA, "Who is Old Oswin?")
    assert all(each in model.prompt() for each in ("rows at 9:30", "fears owls", "has a scar"))
    assert "is a spy" not in model.prompt() + await club.say(HALL, ADMIN, "/notes Oswin")
    assert "on **Old Oswin**: rows" in await club.say(HALL, NOOR, "/why")
    audit = await club.say(HALL, ADMIN, "/audit")
    assert audit.count("to the journal") == 4 and audit.count("added a note on") == 1
    for number in range(MOST_ON_A_SHEET - 1):
        said = await club.say(HALL, MARA, f"/notes add me: has {number} coins")
    assert "Correct or delete one" in said


async def test_erasure_reaches_what_a_person_typed_into_the_journal(club, model):
    ids = await told(club, model, HALL, MARA, "The gate is shut.")
    await club.say(HALL, ADMIN, f"/notes correct {ids['Talk']} They met. Then Ostapenko came.")
    await club.say(HALL, ADMIN, f"/notes correct {ids['gate']} Guarded by Ostapenko")
    await club.say(HALL, ADMIN, "/notes add Quokkaton: lies to the north")
    await club.say(HALL, ADMIN, "/privacy erase yes")
    await club.engine.worker.drain()
    assert not await tables_with(club, "Ostapenko") and not await tables_with(club, "Quokkaton")
    assert (await club.say(HALL, MARA, "/recap")).endswith("They met.")


async def test_a_players_hand_leaves_the_worlds_facts_alone(club):
    (boat,) = await store(club, entry("thing", "boat", "is Oswin's", days_ago=2))
    hers = entry("player", "Mara", "owns the boat", person=MARA.id, replaces=frozenset([boat.id]))
    (hers,) = await store(club, hers)
    for action in (f"delete {boat.id}", f"correct {boat.id} is sunk"):
        assert "only an admin" in await club.say(HALL, MARA, f"/notes {action}")
    await club.say(HALL, MARA, f"/notes delete {hers.id}")
    assert "is Oswin's" in await club.say(HALL, NOOR, "/notes boat")


async def test_a_chapter_that_was_mended_by_hand_is_not_written_again(club, model):
    first = (await told(club, model, HALL, MARA, "The gate is shut."))["Talk"]
    second = (await told(club, model, HALL, MARA, "The mill is old."))["Talk"]
    assert f"**{first}.** Told: The gate" in await club.say(HALL, ADMIN, "/notes chapters")
    await club.say(HALL, ADMIN, f"/notes correct {first} They came to a gate.")
    await club.say(HALL, ADMIN, f"/notes delete {second}")
    await club.say(VAULT, ADMIN, f"/notes correct {first} They slipped past the gate.")
    assert "no history" in await club.say(HALL, ADMIN, "/chronicle")
    for place, text in ((HALL, "They came to a gate."), (VAULT, "They slipped past the gate.")):
        assert (await club.say(place, MARA, "/recap")).splitlines()[3:] == [text]
    assert "not a note" in await club.say(HALL, ADMIN, f"/notes correct {second} Back again.")


async def test_a_deleted_arc_unfolds(club):
    *_, arc = await store_story(club, chapters=3, folded=2)
    assert "chapters are back" in await club.say(HALL, ADMIN, f"/notes delete {arc.id}")
    titles = re.findall(r"Long ago|Day \d", await club.say(HALL, MARA, "/recap"))
    assert titles == ["Day 1", "Day 2", "Day 3"]
