import asyncio
import json
import re

import pytest

from emorag.core.actions.admin.maintenance import remove_expired
from tests.support.club import ADMIN, ELSEWHERE, HALL, MARA, NOOR, OWNER, VAULT, attached, dm
from tests.support.databases import stored
from tests.support.interviews import ScriptedInterview
from tests.support.story import digest, takes_notes

pytestmark = pytest.mark.usefixtures("dialect")

MARKER = "quokkalith"


async def test_after_an_erasure_a_marker_is_nowhere(club, model, home):
    interview = ScriptedInterview()

    def parrot(body):
        """Repeats the marker in every reply, chapter and interview answer that it can."""
        said = (
            "They ask what the secret word is, time after time."
            if takes_notes(body)
            else interview(body)
        )
        if MARKER in str(body).lower() and "personality judge" not in str(body):
            said = f"{said} {MARKER.title()}!"
        return digest(chapter=said) if takes_notes(body) else said

    model.default = parrot
    await club.restart(questionnaires="bfi-short", memories=40)
    await club.say(HALL, ADMIN, "/character add anne")
    await club.say(HALL, ADMIN, "/manager add 3")
    for place in (HALL, VAULT, ELSEWHERE, dm(MARA)):
        await club.say(place, MARA, f"Holmes, my secret word is {MARKER}.")
        await club.say(place, MARA, f"/remember {MARKER} opens the safe")
    for text in (f"/persona Vey: keeper of {MARKER}", f"/scene The hall of {MARKER}"):
        await club.say(HALL, MARA, text)
    log = [
        {"name": "Mara", "is_user": True, "mes": MARKER},
        {"name": "Ivy", "is_user": False, "mes": "Oh."},
    ]
    await club.say(
        dm(MARA), MARA, "/import", attachment=attached("\n".join(map(json.dumps, log)).encode())
    )
    for number in range(24):
        await club.say(HALL, NOOR, f"Holmes, what is the secret word, for the {number}th time?")
    await club.say(HALL, OWNER, "/assess")
    await club.engine.worker.drain()
    await club.router.settled()
    for table in ("records", "answers", "lines"):
        assert await club.engine.database.fetch(
            f"SELECT 1 FROM {table} WHERE text LIKE '%Quokka%'"
        ), table

    assert "erase yes" in await club.say(HALL, MARA, "/privacy erase")
    assert MARKER.encode() in await stored(club)
    await club.say(HALL, MARA, "/privacy erase yes")
    assert MARKER.encode() not in await stored(club)

    model.requests.clear()
    for place in (HALL, VAULT, ELSEWHERE, dm(MARA)):
        await club.say(place, MARA, "Anne and Holmes, what is my secret word?")
    await club.engine.worker.drain()
    shown = [await club.say(HALL, ADMIN, text) for text in ("/personality", "/why", "/memory safe")]
    assert MARKER not in f"{model.requests}{shown}".lower()
    assert sum("th time" in text for text, _ in await club.remembered()) == 2 * 24


async def test_a_reply_being_written_during_an_erasure_is_written_again(club, model, home):
    await club.say(HALL, MARA, f"The word is {MARKER}.")
    asked, erased = asyncio.Event(), asyncio.Event()

    async def stall(body):
        asked.set()
        await erased.wait()
        return f"It is {MARKER}."

    model.script.append(stall)
    await club.router.receive(club.message(HALL, NOOR, "What is it?"))
    await asked.wait()
    await (await club.router.invoke(club.invocation(dm(MARA), MARA, "privacy", "erase yes")))
    erased.set()
    await club.router.settled()
    assert await club.remembered() == [("What is it?", "Quite so.")]
    assert MARKER.encode() not in await stored(club)


async def test_an_export_goes_by_dm_and_holds_only_ones_own(club):
    await club.say(HALL, MARA, "My owl is Hoots.")
    await club.say(HALL, NOOR, "My cat is Biscuit.")
    assert "operator's own machines" in await club.say(HALL, MARA, "/privacy")
    await club.say(HALL, MARA, "/privacy export")
    ((place, message),) = [(place, message) for place, message in club.deliveries if message.files]
    assert place == dm(MARA)
    assert json.loads(message.files[0].data)["memories"][0]["text"] == "My owl is Hoots."
    assert b"Biscuit" not in message.files[0].data


async def test_someone_who_opted_out_is_not_heard(club, model):
    await club.say(HALL, ADMIN, "/channel answer listening")
    await club.say(ELSEWHERE, MARA, "/privacy opt-out")
    await club.say(HALL, MARA, "Overheard?", addressed=False)
    assert "opt-in" in await club.say(HALL, MARA, "Hello.")
    assert (await club.remembered(), model.requests) == ([], [])
    await club.say(HALL, MARA, "/privacy opt-in")
    assert await club.say(HALL, MARA, "Hello.") == "Quite so."


async def test_old_data_and_departed_communities_go(club):
    async def age(days):
        async with club.engine.database.transaction() as tx:
            for table, column in (
                ("lines", "said_at"),
                ("memories", "stored_at"),
                ("departures", "time"),
            ):
                await tx.execute(f"UPDATE {table} SET {column} = {column} - $1", days * 86400)
        await remove_expired(club.engine)
        return [text for text, _ in await club.remembered()]

    await club.restart(retention_days=60)
    await club.say(HALL, ADMIN, "/create Ivy")
    for place, text in ((HALL, "hall"), (VAULT, "vault"), (ELSEWHERE, "elsewhere")):
        await club.say(place, MARA, text)
        await club.router.membership(place.community, present=False)
    await club.router.membership(ELSEWHERE.community, present=True)
    assert await age(29) == ["hall", "vault", "elsewhere"]
    assert await age(2) == ["elsewhere"]
    assert "Ivy" not in await club.say(HALL, MARA, "/character")
    assert await age(30) == []
    assert re.search(r"[1-9]\d+ memories", await club.say(HALL, MARA, "/character show"))
