import re
from dataclasses import replace

import pytest
from playwright.async_api import expect

from emorag.core.actions.forms import version
from tests.bot.commands.memory.test_recap import import_a_chat
from tests.support.club import ADMIN, HALL, MARA, NOOR, VAULT
from tests.support.journal import entry, store, store_story, told
from tests.support.pages import Readable
from tests.support.story import SMALL_TALK, go_quiet, scribe
from tests.support.web import look

AT = f"?at={HALL.community}"


async def read(client, address):
    answer = await client.request("GET", address)
    assert answer.status == 200
    return " ".join(" ".join(Readable(answer.text).texts).split())


async def test_an_admin_reads_mends_and_exports_the_journal(club, model, visit):
    await store_story(club, chapters=3, folded=2)
    ids = await told(club, model, HALL, MARA, *SMALL_TALK[:3], "The gate is shut.", "Farewell.")
    await store(club, entry("thread", "The debt", "is owed to Bram"))
    page = await visit(f"/journal{AT}", ADMIN)
    await expect(page.locator(".chapter h2")).to_have_text(["Long ago", "Day 3", "Talk"])
    await look(page, "journal")
    await page.get_by_role("link", name="Open its 2 chapters").click()
    await expect(page.locator(".chapter h2")).to_have_text(["Day 1", "Day 2"])
    await page.get_by_role("link", name="Back to the journal").click()

    chapter = page.locator(".chapter").last
    await chapter.get_by_role("button", name="Edit").click()
    await chapter.get_by_label("Title").fill("At the gate")
    await chapter.get_by_label("What happened").fill("They found it shut.")
    await club.say(HALL, ADMIN, f"/notes correct {ids['Talk']} They knocked.")
    page.refusals = [409]
    await chapter.get_by_role("button", name="Save").click()
    await expect(chapter.locator(".theirs")).to_contain_text("They knocked.")
    await look(page, "journal-conflict")
    await chapter.get_by_role("button", name="Save").click()
    await expect(chapter.locator("h2")).to_have_text("At the gate")
    await chapter.get_by_role("link", name="Read its lines").click()
    await expect(page.locator(".passage .story")).to_have_count(10)

    await page.goto(f"{club.address}/journal{AT}&part=threads")
    await page.get_by_role("button", name="Edit").click()
    await page.get_by_label("This thread is closed").check()
    await page.get_by_role("button", name="Save").click()
    await expect(page.locator(".fact .badge")).to_have_text("Closed")
    await page.get_by_role("button", name="Add a note").click()
    await page.locator("#add").get_by_label("Subject").first.fill("Oswin")
    await page.locator("#add textarea").fill("rows the ferry")
    await page.locator("#add [name=kind]").select_option("person")
    await look(page, "journal-add")
    await page.get_by_role("button", name="Add", exact=True).click()
    await expect(page.locator(".sheet")).to_contain_text("rows the ferry")

    await page.get_by_role("searchbox").fill("gate")
    await page.keyboard.press("Enter")
    await expect(page.locator(".card h2")).to_have_text(["gate", "At the gate"])
    await page.get_by_role("link", name="Source").click()
    await expect(page.locator(".cited")).to_have_text("Mara The gate is shut.")
    await expect(page.locator(".beside")).to_have_count(6)
    await look(page, "journal-source")
    await page.get_by_role("button", name="Edit").click()
    await page.get_by_role("button", name="Delete").click()
    await page.locator("#confirm").get_by_role("button", name="Delete").click()
    await expect(page.get_by_role("heading", name="No notes yet")).to_be_visible()

    await page.get_by_role("button", name="Export").click()
    async with page.expect_download() as downloading:
        await page.get_by_role("link", name="Web page").click()
    book = await page.context.new_page()
    await book.set_content((await (await downloading.value).path()).read_text("utf-8"))
    chapters = ["1. Day 1", "2. Day 2", "3. Day 3", "4. At the gate"]
    await expect(book.locator("h3")).to_have_text([*chapters, "Oswin", "The debt"])
    await expect(book.locator("h2")).to_have_text(["Long ago", "Chapters", "People", "Threads"])
    await look(book, "book")


async def test_web_chat_leads_to_its_own_journal(club, model, visit):
    model.default = scribe
    mara = await club.client(MARA)
    await mara.post("/chat/anne/say", text="The pond is deep.")
    await go_quiet(club)
    await mara.post("/chat/anne/say", text="How deep is the pond?")
    page = await visit("/chat/anne", MARA)
    await page.locator("#behind").get_by_role("link", name="pond", exact=True).click()
    await expect(page.locator(".cited")).to_have_text("Mara The pond is deep.")
    await page.go_back()
    await page.get_by_role("main").get_by_role("link", name="Journal").click()
    await expect(page.locator(".chapter .story")).to_have_text("Told: The pond is deep.")
    assert "pond" not in await read(await club.client(NOOR), "/journal?character=anne")


@pytest.mark.usefixtures("dialect")
async def test_every_view_holds_only_what_its_reader_may_read(club, model):
    await told(club, model, HALL, MARA, "The gate is shut.")
    key = (await told(club, model, VAULT, MARA, "The key is buried."))["key"]
    (old,) = await store(club, entry("player", "Mara", "hid a ruby", 2, person=MARA.id))
    (new,) = await store(club, entry("thing", "gem", "is lost", replaces=frozenset([old.id])))
    await store(club, entry("player", "Mara", "fears owls", person=MARA.id))
    views = [f"/journal{AT}&{query}" for query in ("", "part=people", "part=things", "search=e")]
    views += [f"/journal/export{AT}", f"/journal/export{AT}&as=md", f"/journal/{new.id}{AT}"]
    clients = {person: await club.client(person) for person in (NOOR, ADMIN, MARA)}
    for person, channel, expected in (
        (NOOR, "", {"shut"}),
        (ADMIN, "", {"shut", "owls", "ruby"}),
        (MARA, f"&in={VAULT.conversation}", {"shut", "owls", "ruby", "buried"}),
    ):
        seen = " ".join([await read(clients[person], view + channel) for view in views])
        assert set(re.findall("shut|owls|ruby|buried", seen)) == expected
    for person, number in ((ADMIN, key), (NOOR, old.id)):
        assert (await clients[person].request("GET", f"/journal/{number}{AT}")).status == 404
    edit = {"text": "is mine", "based-on:text": version("is lost")}
    assert (await clients[MARA].post(f"/journal/{new.id}{AT}", edit)).status == 403
    assert "Edit" not in await read(clients[MARA], f"/journal{AT}&part=things")


@pytest.mark.usefixtures("dialect")
async def test_the_lines_beside_a_fact_leave_out_other_takes_and_other_scopes(club, model):
    model.script += ["A take that was turned down."]
    for text in ("Good evening.", "/retry"):
        await club.say(HALL, MARA, text)
    gate = (await told(club, model, HALL, MARA, "The gate is shut."))["gate"]
    await club.say(replace(HALL, room=HALL.conversation), MARA, "A secret.")
    shown = await read(await club.client(NOOR), f"/journal/{gate}{AT}")
    assert "Good evening." in shown and "turned down" not in shown and "secret" not in shown


async def test_history_is_chronicled_from_the_journal_and_cites_the_imported_chat(club, model):
    model.default, admin = scribe, await club.client(ADMIN)
    await import_a_chat(club, HALL, ADMIN)
    assert "2 lines of history" in await read(admin, f"/journal/chronicle{AT}")
    assert not (await admin.post(f"/journal/chronicle{AT}")).error
    assert "already" in (await admin.post(f"/journal/chronicle{AT}")).error
    await club.engine.worker.drain()
    address = re.search(
        r'href="(/journal/\d+)', (await admin.get("/journal", at=HALL.community)).text
    )
    assert "Sherlock Holmes So I see." in await read(admin, address[1] + AT)


async def test_a_book_keeps_peoples_text_as_text(club):
    planted = "<img src=x> [a](b) *c*"
    await store(
        club, entry("chapter", planted, f"1. {planted}"), entry("place", "#", f"- {planted}")
    )
    mara = await club.client(MARA)
    assert (await read(mara, f"/journal/export{AT}")).count(planted) == 3
    markdown = (await mara.request("GET", f"/journal/export{AT}&as=md")).text
    escaped = r"\<img src=x\> \[a\](b) \*c\*"
    assert f"\n1\\. {escaped}\n" in markdown and markdown.endswith(f"### \\#\n\n- \\- {escaped}\n")
