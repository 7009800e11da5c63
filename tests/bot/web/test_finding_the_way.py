"""Looking at, copies, the search of memories, charts, Set-up and the log-in, as people use them."""

import json
import re

import pytest
from playwright.async_api import expect

from emorag.bot.settings import load_settings, saved
from emorag.core.actions.forms import version
from emorag.core.memory.memory import Memory
from tests.loopback.openai import ModelServer
from tests.support.club import ADMIN, HALL, MARA, NOOR, OWNER, dm
from tests.support.played import play
from tests.support.web import WebClub, look

WIDTHS = pytest.mark.parametrize("width", [1280, 375])
LANTERNS = 140


async def look_once(page, name):
    """`look` tries every width by itself."""
    if page.viewport_size["width"] == 375:
        await look(page, name)


async def follow_menu(page, name):
    if await (opener := page.get_by_role("button", name="Menu", exact=True)).is_visible():
        await opener.click()
    await page.locator("#menu").get_by_role("link", name=name, exact=True).click()
    await page.wait_for_load_state()


async def describe(page, text):
    await page.locator("textarea[name=description]").fill(text)
    await page.get_by_role("button", name="Save", exact=True).click()
    await expect(page.get_by_role("status")).to_contain_text("Saved.")


async def described_for(club, person):
    return (await club.engine.characters.with_id(person.id, "anne")).profile.description


async def remember_lanterns(club, person):
    """More than a search ranks. They join the bank that the person has played in."""
    database = club.engine.database
    (row,) = await database.fetch(
        "SELECT character_key, scope FROM memories WHERE author = $1 LIMIT 1", person.id
    )
    texts = [f"I lit lantern number {number}." for number in range(LANTERNS)]
    (encoding,) = await club.engine.encoder.texts(texts[:1])
    added = [
        (Memory(text, speaker="Quill", author=person.id, time=1.7e9 + 86400 * day), encoding)
        for day, text in enumerate(texts)
    ]
    async with database.transaction() as tx:
        await club.engine.bank.add(tx, row["character_key"], row["scope"], added)


@WIDTHS
async def test_the_owner_finds_the_way(club, model, open_link, width):
    await play(club, model, dm(OWNER), OWNER)
    await remember_lanterns(club, OWNER)
    page = await open_link(await club.link(OWNER))
    await page.set_viewport_size({"width": width, "height": 800})
    await page.goto(await club.link(OWNER))
    await page.reload()
    await page.get_by_role("button", name="Log in").click()
    await page.wait_for_url(lambda url: "/login" not in url)

    looking_at, reach = page.locator(".menu .place"), page.locator(".whereabouts")
    for screen in ("Memory", "Characters"):
        await follow_menu(page, screen)
        await expect(looking_at).to_contain_text("Your own chats")
        await expect(reach).to_contain_text("only in your own chats")
    await page.goto(f"{club.address}/characters/anne")
    await describe(page, "My own Anne.")
    assert await described_for(club, OWNER) == "My own Anne."
    await expect(page.locator(".copy")).to_contain_text("hides the shared original")
    await look_once(page, "way-copy")

    await page.get_by_role("link", name="Go to the original").click()
    await describe(page, "Everyone's Anne.")
    await expect(page.locator(".copy")).to_contain_text("hides this original in “Your own chats”")
    await look_once(page, "way-original")
    for screen in ("Chat", "All chats", "My data", "Set-up", "Strategies", "Characters"):
        await follow_menu(page, screen)
        await expect(looking_at).to_contain_text("Every community")
    await page.goto(f"{club.address}/characters/anne")
    await page.reload()
    await expect(reach).to_contain_text("holds everywhere")
    await page.get_by_role("button", name="Drop the copy").click()
    await page.get_by_role("dialog").get_by_role("button", name="Drop the copy").click()
    await expect(page.locator(".copy")).to_have_count(0)
    await expect(looking_at).to_contain_text("Every community")
    assert await described_for(club, OWNER) == "Everyone's Anne."

    await page.goto(f"{club.address}/memory?at=me&character=anne")
    await expect(reach).to_contain_text("Back to the place that you chose")
    await expect(page.locator(".ribbon .scale")).to_have_text(["0", "5", "10"])
    await expect(page.locator(".ribbon .date").first).to_contain_text("Nov 2023")
    await look_once(page, "way-timeline")
    await page.get_by_role("searchbox").fill("lantern")
    await page.keyboard.press("Enter")
    await expect(page.locator("#matches")).to_contain_text(f"{LANTERNS} memories have those words")
    await page.get_by_role("link", name="Next").click()
    await expect(page.locator("#matches")).to_contain_text("shows 31 to 60")
    await look_once(page, "way-search")
    await page.locator(".moment a").first.click()
    await expect(page.locator(".wheel .scale")).to_have_text(["2", "5", "10"])
    await look_once(page, "way-wheel")
    await page.goto(f"{club.address}/memory/feelings?at=me&character=anne")
    await expect(page.locator(".courses .scale").last).to_have_text("deep")
    await expect(page.locator(".courses .date").first).to_contain_text(re.compile(r"\d+ \w{3}"))
    await look_once(page, "way-feelings")

    await follow_menu(page, "Strategies")
    await page.get_by_role("region", name="Feeling first").get_by_role("button").click()
    await expect(page.locator(".in-use h2")).to_have_text("Feeling first")
    await look_once(page, "way-strategies")
    await follow_menu(page, "Settings")
    await expect(page.locator("[name=strategy] option:checked")).to_have_text("Feeling first")


async def test_a_search_gives_each_match_once_and_counts_what_is_filtered(dialect, club, model):
    await play(club, model, HALL, MARA)
    await remember_lanterns(club, MARA)
    mara, address = await club.client(MARA), f"/memory?at={HALL.community}&character=anne&search="
    pages = [(await mara.get(f"{address}lanterns&page={n}")).text for n in range(1, 6)]
    numbers = re.findall(r"</b> I lit lantern number (\d+)", "".join(pages))
    assert sorted(map(int, numbers)) == list(range(LANTERNS))
    assert "Page 5 of 5" in (await mara.get(f"{address}lantern&page=99")).text
    assert f"<b>{LANTERNS} memories</b>" in (await mara.get(f"{address}Quill+lantern")).text
    assert "<b>17 memories</b>" in (await mara.get(f"{address}lantern&until=2023-11-30")).text
    assert "lantern number" not in (await (await club.client(NOOR)).get(f"{address}lantern")).text


async def test_the_owner_is_told_of_communities_copies_and_of_nobody_s_private_one(dialect, club):
    edit = {"nickname": "Carrots", "based-on:nickname": version("")}
    admin, owner, at = await club.client(ADMIN), await club.client(), f"?at={HALL.community}"
    await club.say(HALL, ADMIN, "Hello.")
    for place in (at, ""):
        assert not (await admin.post(f"/characters/anne{place}", edit)).error
    page = (await owner.get("/characters/anne?at=everywhere")).text
    assert re.findall(r'drop-copy(\?[^"]*)', page) == [at]
    own = (await admin.get(f"/characters/anne{at}")).text
    assert "Go to the original" not in own
    seen = re.search(r'name="seen" value="(\d+\.\d+)"', own)[1]
    assert (await admin.post("/characters/anne/drop-copy", seen=seen)).status == 409
    assert not (await admin.post(f"/characters/anne/drop-copy{at}", seen=seen)).error
    assert "drop-copy" not in (await owner.get("/characters/anne?at=everywhere")).text


async def test_a_chosen_place_moves_no_form_and_is_given_up_when_it_closes(club):
    mara = await club.client(MARA)
    mara.session.cookie_jar.update_cookies({"place": HALL.community})

    async def opened():
        return await mara.request("GET", "/memory", headers={"Accept": "text/html"})

    assert (await opened()).headers["Location"] == f"/memory?at={HALL.community}"
    assert not (await mara.post("/characters", name="Bob")).error
    assert await club.engine.characters.with_id(MARA.id, "bob")
    club.members[HALL.community].remove(MARA.id)
    assert "only in <b>your own chats</b>" in (await opened()).text


@WIDTHS
async def test_set_up_finds_a_model_tunes_it_and_keeps_its_warnings(
    addresses, home, platforms, open_link, width
):
    discord, telegram = platforms
    discord.content_intent, telegram.privacy = False, True
    async with WebClub() as club, ModelServer() as server:
        server.models = [f"maker-{n}/tale-{size}b" for n in range(100) for size in (8, 70)]
        page = await open_link(await club.link())
        await page.set_viewport_size({"width": width, "height": 800})
        await page.get_by_label("Other server").check()
        await page.get_by_label("Address", exact=True).fill(server.url)
        await page.keyboard.press("Enter")
        await page.get_by_label("Find a model").fill("70B maker-4")
        await expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(11)
        await look_once(page, "way-models")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("status")).to_contain_text("is in use now")
        await page.get_by_label("Context size").fill("16384")
        await page.get_by_label("Temperature").fill("0")
        await page.get_by_role("button", name="Save these").click()
        await expect(page.get_by_role("status")).to_contain_text("The next reply uses these")
        owner = await club.client()
        for each in platforms:
            await owner.post("/setup/connect", platform=each.platform, token=each.token)

        # All that a new process has is the file.
        settings = load_settings()
        assert settings.model == "maker-4/tale-70b"
        tuning = settings.defaults.tuning
        assert (tuning.context_tokens, tuning.temperature) == (16384, 0)
        await club.restart()
        club.site.use(club.engine, [club], settings)
        await page.reload()
        await expect(page.get_by_label("Temperature")).to_have_value("0.0")
        for name, warning, link in (
            ("Discord", "Intent is off", r"https://discord.com/users/\d+$"),
            ("Telegram", "privacy mode is on", r"https://t.me/\w+$"),
        ):
            part = page.get_by_role("region", name=name)
            await expect(part).to_contain_text(warning)
            writes = part.get_by_role("link", name="Message the bot")
            await expect(writes).to_have_attribute("href", re.compile(link))
        await look_once(page, "way-setup")


async def test_the_environment_s_tuning_comes_first(addresses, home, monkeypatch):
    home.mkdir(exist_ok=True)
    older = {"model": {"url": "", "key": "", "name": ""}, "tokens": {}}
    (home / saved.FILE_NAME).write_text(json.dumps(older))
    assert load_settings().temperature == 0.8
    (home / saved.FILE_NAME).write_text(json.dumps(older | {"temperature": 1.5}))
    monkeypatch.setenv("EMORAG_TEMPERATURE", "0")
    async with WebClub() as club:
        club.site.use(club.engine, [], load_settings())
        owner = await club.client()
        page = (await owner.get("/setup")).text
        assert "<code>EMORAG_TEMPERATURE</code> is set in the environment" in page
        assert "The value that was saved here is not used." in page
        assert "comes first" in (await owner.post("/setup/tuning", temperature="1")).error
        for wrong in ("799", "1e4", "nan", "many", "9" * 9):
            assert "from 800 to" in (await owner.post("/setup/tuning", context=wrong)).error
        assert not (await owner.post("/setup/tuning", context="2048")).error
    tuning = load_settings().defaults.tuning
    assert (tuning.context_tokens, tuning.temperature) == (2048, 0)
