"""Notes and summaries are worked out again when their lines change, and what is true stays."""

import json
import re
from dataclasses import replace

import pytest

from emorag.core.actions.admin.maintenance import remove_expired
from tests.support.club import HALL, MARA, NOOR
from tests.support.databases import all_rows, tables_with
from tests.support.story import digest, line_number, material, takes_notes, until_noted

pytestmark = pytest.mark.usefixtures("dialect")

SAID = "My terrier is called Biscuit, and I live in Ostrava."
NOTES = ("dog is called Biscuit", "has a terrier", "lives in Ostrava")


def checks_notes(body):
    return "corrected or taken back" in body["messages"][0]["content"]


def scribe(body):
    """Its summary is the earlier one with each new fact, and it mends a note from its lines."""
    text = material(body)
    if checks_notes(body):
        right = {"has a terrier": "has a spaniel", "[lost]": "lives in Olomouc"}
        listed = re.findall(r"(?m)^Note (\d+), \(\w+\): (.*)", text)
        return json.dumps({"notes": [{"number": n, "note": right.get(t, t)} for n, t in listed]})
    if not takes_notes(body):
        return "Quite so."
    facts = dict.fromkeys(re.findall(r"The \w+ is \w+\.", text))
    summary = " ".join(["Mara said so, Mara said.", *facts])
    line = line_number(body, SAID)
    notes = [{"player": "Mara", "note": note, "lines": [line]} for note in NOTES if line]
    return digest(*notes, summary=summary)


async def noted(club, model, text=SAID):
    model.default = scribe
    await club.router.receive(message := club.message(HALL, MARA, text))
    await until_noted(club, HALL, MARA)
    return message


async def edit(club, message, text):
    await club.router.edited(replace(message, text=text))
    await club.router.settled()


async def notes_of(club):
    return set(re.findall(r"\*\*\d+\.[^*]*\*\* other: (.*)", await club.say(HALL, MARA, "/notes")))


async def summary_of(club):
    rows = (await all_rows(club))["summaries"]
    return max(rows, key=lambda row: (row["through_line"], row["id"]))["text"]


async def test_an_edit_mends_the_notes_that_it_made_wrong_and_keeps_the_others(club, model):
    message = await noted(club, model)
    assert await notes_of(club) == set(NOTES)
    await edit(club, message, SAID.replace("terrier", "spaniel").replace("Ostrava", "Olomouc"))
    assert "dog is called Biscuit" in await notes_of(club)
    assert not await tables_with(club, "Ostrava")
    await club.engine.worker.drain()
    assert await notes_of(club) == {"dog is called Biscuit", "has a spaniel", "lives in Olomouc"}
    assert not await tables_with(club, "has a terrier")


@pytest.mark.parametrize("answer", ["Quite so.", '{"notes": []}', '{"notes": [{"number": 1}]}'])
async def test_a_model_that_says_nothing_of_a_note_deletes_nothing(club, model, answer):
    message = await noted(club, model)
    model.default = answer
    await edit(club, message, SAID.replace("terrier", "spaniel"))
    await club.engine.worker.drain()
    assert await notes_of(club) == set(NOTES)
    assert "Mara said so" in await summary_of(club)


async def test_a_note_goes_when_the_model_finds_that_its_line_no_longer_says_it(club, model):
    message = await noted(club, model)
    await edit(club, message, "My terrier is called Biscuit, and I never lived in Ostrava.")
    model.script.append('{"notes": [{"number": 3, "note": null}]}')
    await club.engine.worker.drain()
    assert await notes_of(club) == set(NOTES[:2])


@pytest.mark.parametrize("way", ["edit", "delete"])
async def test_a_summary_is_worked_out_from_the_last_version_before_the_change(club, model, way):
    await noted(club, model, "The gate is shut.")
    message = await noted(club, model, "The key is lost. The guard is Ostapenko.")
    await noted(club, model, "The ferry is late.")
    if way == "edit":
        await edit(club, message, "The key is found.")
    else:
        await club.router.deleted(HALL.conversation, message.id)
        await club.router.settled()
    assert (await summary_of(club)).endswith("shut. The key is lost. The ferry is late.")
    model.requests.clear()
    await club.engine.worker.drain()
    middle = "The key is found. " * (way == "edit")
    assert (await summary_of(club)).endswith(f"The gate is shut. {middle}The ferry is late.")
    (request,) = model.requests
    assert "Mara: The gate is shut." not in material(request)
    assert not await tables_with(club, "key is lost")


async def test_a_long_scene_is_worked_out_in_pages_from_its_start(club, model):
    await club.restart(context_tokens=2000)
    first = await noted(club, model, "The gate is shut.")
    for number in range(6):
        await noted(club, model, f"The mill{number} is old. " + "We walk on and on. " * 60)
    await edit(club, first, "The gate is open.")
    model.requests.clear()
    await club.engine.worker.drain()
    assert len(model.requests) > 1
    mills = " ".join(f"The mill{number} is old." for number in range(6))
    assert (await summary_of(club)).endswith(f"The gate is open. {mills}")
    assert not any(row["outdated"] for row in (await all_rows(club))["summaries"])


async def test_notes_and_summaries_expire_with_their_lines(club, model):
    await noted(club, model, f"{SAID} The gate is shut.")
    async with club.engine.database.transaction() as tx:
        await tx.execute("UPDATE lines SET said_at = 0")
    await club.say(HALL, NOOR, "The ferry is late.")
    await until_noted(club, HALL, MARA)
    await club.restart(retention_days=1)
    await remove_expired(club.engine)
    assert not await tables_with(club, "gate is shut") and not await notes_of(club)
    await club.engine.worker.drain()
    assert (await summary_of(club)).endswith("Mara said. The ferry is late.")
