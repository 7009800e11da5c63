import asyncio
from dataclasses import replace

import pytest
from aiohttp import web

from emorag.core.errors import StorageError
from emorag.core.places.place import Place
from tests.loopback.driver import eventually
from tests.loopback.openai import answer, failure, staged
from tests.support.club import ADMIN, HALL, MARA


def events(*chunks):
    text = "".join(f"data: {chunk}\n\n" for chunk in chunks)
    return lambda _: web.Response(text=text, content_type="text/event-stream")


HALF = '{"choices": [{"index": 0, "delta": {"content": "Half a"}}]}'
FAULTS = {
    "429": failure(429),
    "500": failure(500),
    "stall": lambda _: asyncio.sleep(60),
    "cut short": answer("Half a", finish_reason=None),
    "error in the stream": events(HALF, '{"error": {"message": "died"}}'),
    "garbage in the stream": events(HALF, "{oops"),
    "error with 200": lambda _: web.json_response({"error": {"message": "died"}}),
    "html with 200": lambda _: web.Response(text="<html>Hi</html>", content_type="text/html"),
    "empty": answer(""),
    "overflow": failure(400, "maximum context length"),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.usefixtures("idle_clock")
async def test_a_model_fault_ends_in_the_fallback_or_an_apology(club, model, fault):
    club.pace = 10
    model.default = lambda body: "From the spare." if body["model"] == "spare" else fault
    await club.restart(model_timeout=1)
    assert (await club.say(HALL, MARA, "One.")).startswith("Sorry")
    await club.restart(fallback_model="spare")
    assert await club.say(HALL, MARA, "Two.") == "From the spare."
    assert await club.remembered() == [("Two.", "From the spare.")]


async def test_a_server_that_answers_a_stream_request_in_one_piece_is_understood(club, model):
    club.pace = 10
    whole = {"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]}
    model.default = lambda _: web.json_response(whole)
    assert await club.say(HALL, MARA, "Hello.") == "Whole."
    assert len(model.requests) == 1


async def test_a_preview_left_by_a_crash_is_replaced(club, model):
    club.pace = 0.02
    model.script.append(staged("This is the first attempt. And", lambda: len(model.requests) > 1))
    await club.router.receive(club.message(HALL, MARA, "Speak."))
    async with asyncio.timeout(60):
        while not await club.engine.database.fetch("SELECT 1 FROM outbox"):
            await asyncio.sleep(0.01)
    club.pace = None
    await club.restart()
    await club.router.settled()
    assert [message.text for message in club.shown.values()] == ["Quite so."]
    assert await club.remembered() == [("Speak.", "Quite so.")]


async def test_a_full_disk_is_named_and_loses_nothing(club, model, caplog):
    async def limit_pages(pages):
        async with club.engine.database.transaction() as tx:
            await tx.execute(f"PRAGMA max_page_count = {pages}")

    async def fill_the_disk(body):
        await limit_pages(1)
        return "A long reply. " * 2000

    model.script.append(fill_the_disk)
    await club.router.receive(club.message(HALL, MARA, "First."))
    await eventually(lambda: "Free some disk space" in caplog.text, timeout=60)
    second = club.message(HALL, MARA, "Second. " * 900)
    with pytest.raises(StorageError, match="disk"):
        await club.router.receive(second)
    await limit_pages(10**9)
    await club.router.receive(second)
    await club.router.settled()
    assert [text[:6] for text, _ in await club.remembered()] == ["First.", "Second"]
    assert any("cannot store" in message.text for message in club.heard)
    assert (await club.engine.database.fetch("PRAGMA integrity_check"))[0][0] == "ok"


async def test_a_group_keeps_everything_when_its_id_changes(club, model):
    old, new = (Place(key, key) for key in ("discord:500", "discord:600"))
    await club.restart(allow=old.community)
    await club.say(old, ADMIN, "/create Ivy")
    await club.say(old, ADMIN, "/character switch ivy")
    await club.say(old, MARA, "My owl is Hoots.")
    asked, moved = asyncio.Event(), asyncio.Event()

    async def stall(body):
        asked.set()
        await moved.wait()
        return "Too late."

    model.script.append(stall)
    waiting = club.message(old, MARA, "Still there?")
    await club.router.receive(waiting)
    await asked.wait()
    for _ in range(2):
        await club.router.moved(old.community, new.community)
    moved.set()
    await club.router.settled()
    await club.router.receive(replace(waiting, place=new))
    await club.say(new, MARA, "/reset")
    assert await club.say(new, MARA, "What is my owl called?") == "Quite so."
    assert all(word in model.prompt() for word in ("Ivy", "Hoots", "Still there?"))
    assert [reply for _, reply in await club.remembered()] == ["Quite so."] * 3


async def test_a_preview_does_not_overtake_a_reply_that_waits(club, model, monkeypatch):
    monkeypatch.setattr("emorag.bot.mail.delivery._DELIVERY_WAIT_SECONDS", 0)
    send, second_is_written = club.send, asyncio.Event()

    async def held_back(place, message):
        if message.text == "First.":
            await second_is_written.wait()
        return await send(place, message)

    club.send = held_back
    model.script.append("First.")
    await club.router.receive(club.message(HALL, MARA, "One."))
    await eventually(lambda: club.router.inbox.answered == 1, timeout=60)
    club.pace, model.chunk_seconds, model.default = 0.01, 0.02, "Second." + " Well." * 10
    await club.router.receive(club.message(HALL, MARA, "Two."))
    await eventually(lambda: club.router.inbox.answered == 2, timeout=60)
    second_is_written.set()
    await club.router.settled()
    assert [message.text[:6] for message in club.shown.values()] == ["First.", "Second"]
