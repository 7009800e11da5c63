"""Every page that a link or a chooser leads to opens, after all kinds of use."""

import html
import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.async_api import expect

from tests.bot.web.test_characters import upload
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR, VAULT, dm
from tests.support.interviews import ScriptedInterview
from tests.support.played import play
from tests.support.story import digest, go_quiet, line_number, note_number, takes_notes
from tests.support.web import WebClub, look

FIXTURES = Path(__file__).parents[2] / "fixtures"
SCREENS = ("/journal", "/memory", "/memory/feelings", "/strategies", "/personality", "/community")
MOST_OF_A_KIND = 3


async def broken_pages(client, characters):
    queue = ["/", "/places"]
    for place in (
        "",
        *(f"&at={HALL.community}&in={each}" for each in ("", "discord:102", "discord:103")),
    ):
        queue += [f"{screen}?character={each}{place}" for screen in SCREENS for each in characters]
    seen, kinds, broken = set(queue), Counter(), []
    for address in queue:
        answer = await client.get(address)
        broken += [address] * (answer.status >= 500)
        for link in map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', answer.text)):
            parts = urlsplit(link)
            query = dict(parse_qsl(parts.query))
            kind = (re.sub(r"\d+", "", parts.path), query.get("at"), *query.keys() - {"character"})
            if link not in seen and kinds[kind] < MOST_OF_A_KIND and "export" not in link:
                seen.add(link)
                kinds[kind] += 1
                queue.append(link)
    assert len(seen) > 50
    return broken


async def move_house(club, model, old, new):
    def answer(body):
        if not takes_notes(body):
            return "Quite so."
        note = {"about": "Mara", "kind": "home", "fact": f"lives {new}"}
        return digest(
            note | {"lines": [line_number(body, new)], "replaces": note_number(body, old)}
        )

    model.default = answer
    await club.say(HALL, MARA, f"I live {new} now.")
    await go_quiet(club)


async def test_notes_show_what_they_replaced(club, model, visit):
    await play(club, model, HALL, MARA, with_notes=True)
    await move_house(club, model, "white house", "at the mill")
    await move_house(club, model, "at the mill", "on a barge")
    page = await visit(f"/journal?at={HALL.community}&part=people", MARA)
    await expect(page.get_by_text(re.compile("^Until"))).to_contain_text(["mill", "white house"])
    await look(page, "notes-replaced")


async def test_every_page_opens_after_much_use(home, model):
    async with WebClub(questionnaires="bfi-short") as club:
        await play(club, model, HALL, MARA, with_notes=True)
        await move_house(club, model, "white house", "at the mill")
        model.default = ScriptedInterview()
        for place, person, texts in (
            (HALL, ADMIN, ["/create Ivy", "/character add ivy", "/manager add 4", "/block add 9"]),
            (HALL, NOOR, ["/persona Vey: a smuggler", "Ivy and Anne, hello.", "/retry", "/assess"]),
            (HALL, NOOR, ["/remember I owe Anne", "/budget person 9000000", "/schedule daily"]),
            (GARDEN, ADMIN, ["/story new Winter", "/scene Snow.", "Hello.", "/story archive"]),
            (GARDEN, ADMIN, ["/story new Spring", "/character switch ivy", "Hello.", "/continue"]),
            (VAULT, MARA, ["A secret.", "/undo", "Another."]),
            (dm(MARA), MARA, ["/create Bob", "/character switch bob", "Hello.", "/assess"]),
        ):
            for text in texts:
                await club.say(place, person, text)
            await club.engine.worker.drain()
        mara = await club.client(MARA)
        for step in ("greet", "say", "retry", "continue"):
            await mara.post(f"/chat/anne/{step}", text="Good evening.")
        assert await broken_pages(mara, ["anne", "ivy", "bob"]) == []
        admin = await club.client(ADMIN)
        assert await broken_pages(admin, ["anne", "ivy"]) == []

        await club.say(HALL, MARA, "/privacy erase yes")
        await club.say(HALL, NOOR, "/privacy erase yes")
        assert not (await admin.post(f"/characters/ivy/delete?at={HALL.community}")).error
        assert await broken_pages(await club.client(), ["anne"]) == []


async def test_a_memory_from_the_edge_of_the_calendar_opens(club):
    times = ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", -7e10, 1.7e15]
    file = "\n".join(json.dumps({"text": f"At {each}.", "time": each}) for each in times)
    await club.say(HALL, ADMIN, "/create Ivy")
    admin = await club.client(ADMIN)
    form = upload("past.jsonl", file.encode(), into="ivy")
    assert not (await admin.post(f"/import?at={HALL.community}", form)).error
    page = await admin.get("/memory", at=HALL.community, character="ivy", part="past")
    assert (page.status, page.text.count('<li class="moment')) == (200, len(times))
    await club.say(HALL, ADMIN, "/character switch ivy")
    assert await club.say(HALL, MARA, "What was at 0001-01-01?") == "Quite so."


@pytest.mark.parametrize("dump", ["sqlite-schema-4", "sqlite-schema-8"])
async def test_every_page_opens_on_a_released_database(dump, tmp_path, model):
    with closing(sqlite3.connect(tmp_path / "emorag.db")) as database:
        database.executescript((FIXTURES / f"{dump}.sql").read_text(encoding="utf-8"))
    async with WebClub(home=tmp_path, character="ivy") as club:
        for person in (None, MARA):
            assert await broken_pages(await club.client(person), ["ivy"]) == []
