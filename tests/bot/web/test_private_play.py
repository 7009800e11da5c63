"""Members in private, with nobody let in but by the owner's own choice."""

import json
import re
from html import unescape

import openai
import pytest
from playwright.async_api import expect

from emorag.core.actions.account import privacy
from emorag.core.actions.admin import maintenance
from emorag.core.actions.caller import Caller
from emorag.core.places import hosts
from emorag.core.storage.memory import loans
from tests.support.api import client_for, key_of, user
from tests.support.club import ADMIN, ELSEWHERE, HALL, MARA, NOOR, OWNER, VAULT, attached, dm
from tests.support.story import go_quiet
from tests.support.web import WebClub, connected, look

REPLY, DM, AT = "Quite so.", dm(MARA), f"at={HALL.community}"
SECRET, PAST = "a smuggler of saffron", "I buried the zircon under Thistlewick bridge."


@pytest.fixture
async def club(home, model):
    async with WebClub(allow="", departed_days=0) as club:
        await club.say(HALL, OWNER, "/allow")
        yield club


@pytest.fixture
async def bob(club):
    """The hall has opened private play, and its own character."""
    await club.say(HALL, OWNER, "/private open")
    await club.say(HALL, ADMIN, f"/create Bob: {SECRET}")
    await club.say(HALL, ADMIN, f"/edit bob memory {PAST}")
    assert "can now pick" in await club.say(HALL, ADMIN, "/private open bob")


async def logged_in(club, person):
    client = await club._stack.enter_async_context(connected(club.address))
    await client.log_in(await club.link(person, HALL))
    return client


async def spent(club):
    rows = await club.engine.database.fetch("SELECT * FROM usage")
    return {(row["community"], row["person"]): row["tokens"] for row in rows}


async def private_lines(club):
    query = "SELECT text FROM lines WHERE community = $1 ORDER BY id"
    return [row["text"] for row in await club.engine.database.fetch(query, MARA.id)]


@pytest.mark.parametrize("state", ["closed", "open", "closed again"])
async def test_no_link_leads_to_a_refusal(club, bob, state):
    await club.say(HALL, MARA, "Good evening.")
    if state != "closed":
        await club.say(DM, MARA, "/character switch bob")
        await club.say(DM, MARA, "Good evening.")
    if state != "open":
        await club.say(HALL, OWNER, "/private close")
    mara, waiting, seen, shown = await logged_in(club, MARA), ["/", "/my-data"], set(), ""
    while waiting:
        address = waiting.pop()
        kind = (re.sub(r"\d+|holmes|anne", "", address.partition("?")[0]), AT in address)
        if kind in seen or "export" in address or "/static/" in address:
            continue
        seen.add(kind)
        page = await mara.request("GET", address)
        assert page.status < 400, address
        shown += page.text
        waiting += [page.headers["Location"]] if page.status == 303 else []
        waiting += map(unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', page.text))
    assert len(seen) > 8 and SECRET not in shown and "zircon" not in shown
    assert ("Make a key" in shown) == ('href="/chat' in shown) == (state == "open")
    assert ("send me a DM" in await club.say(HALL, MARA, "/help")) == (state == "open")
    assert ("/privacy link" in await club.say(HALL, MARA, "/privacy")) == (state == "open")


async def test_a_player_who_asks_for_a_link_in_a_dm_gets_their_own_data(club):
    assert "not open to you" in await club.say(DM, MARA, "/web")
    await club.say(HALL, MARA, "Good evening.")
    mara = await club.client(MARA)
    assert (await mara.get("/")).headers["Location"] == "/my-data"
    assert 'href="/c' not in (await mara.get("/my-data")).text
    assert "not open to you" in (await mara.post("/my-data/create-key")).error


async def test_only_the_owner_opens_it_and_the_trail_shows_it(club):
    assert "`/private open`" in await club.say(DM, MARA, "Hello?")
    assert "Only the bot's owner" in await club.say(HALL, ADMIN, "/private open")
    assert "with /allow" in await club.say(ELSEWHERE, OWNER, "/private open")
    owner = await club.client()
    await owner.post("/community/private-play", change="open", who=HALL.community)
    assert await club.say(DM, MARA, "Hello?") == REPLY
    assert "opened private play" in await club.say(HALL, ADMIN, "/audit")
    await club.say(HALL, OWNER, "/disallow")
    assert "is closed" in await club.say(HALL, OWNER, "/allow")


@pytest.mark.parametrize("end", ["/private close", "/disallow", "/block add 3", "leaving"])
async def test_keys_and_browsers_stop_with_it(club, bob, end, monkeypatch):
    if end == "leaving":
        monkeypatch.setattr(hosts, "TRUSTED_SECONDS", 0)
    mara = await logged_in(club, MARA)
    async with client_for(club, await key_of(club)) as app:
        assert "bob" in [each.id async for each in app.models.list()]
        await app.chat.completions.create(model="bob", messages=[user("I keep a tortoise.")])
        assert not (await mara.post("/chat/bob/say", text="Good evening.")).error
        if end == "leaving":
            club.members[HALL.community].remove(MARA.id)
        else:
            await club.say(HALL, OWNER, end)
        with pytest.raises(openai.PermissionDeniedError, match="has ended"):
            await app.chat.completions.create(model="holmes", messages=[user("Hello?")])
    assert "has ended" in (await mara.post("/chat/holmes/say", text="Hello?")).error
    assert "tortoise" in (await mara.get("/my-data/export")).text
    await mara.post("/my-data/erase")
    assert await private_lines(club) == []


async def test_the_community_pays_for_all_of_it(dialect, club, bob, model):
    await club.restart(rater="llm")
    for number in range(6):
        await club.say(DM, MARA, f"My tortoise has eaten {number} roses.")
    replies = (await spent(club))[HALL.community, MARA.id]
    await go_quiet(club)
    await club.engine.worker.drain()
    assert list(await spent(club)) == [(HALL.community, MARA.id)]
    total = (await spent(club))[HALL.community, MARA.id]
    assert total > replies
    page = await (await logged_in(club, ADMIN)).get("/community/usage", at=HALL.community)
    assert "private chats" in page.text and f"{total:,}" in page.text
    assert "The Lantern Club" in await club.say(DM, MARA, "/usage")
    await club.say(HALL, ADMIN, f"/budget person {total}")
    await club.say(DM, MARA, "/budget person 99999999")
    assert "Your budget" in await club.say(DM, MARA, "More?")
    assert "Your budget" in await club.say(HALL, MARA, "More?")
    await privacy.erase(club.engine, Caller(MARA, DM))
    assert "Your budget" in await club.say(DM, MARA, "And now?")
    await club.say(HALL, ADMIN, f"/budget community {total}")
    assert "community that pays" in await club.say(dm(NOOR), NOOR, "Hello?")
    await club.say(HALL, OWNER, f"/allow {MARA.id}")
    assert await club.say(DM, MARA, "By name?") == REPLY
    assert (MARA.id, MARA.id) in await spent(club)


async def test_the_first_to_open_pays_until_the_member_chooses(dialect, club):
    for place, typed in (
        (ELSEWHERE, "/allow"),
        (ELSEWHERE, "/private open"),
        (HALL, "/private open"),
    ):
        await club.say(place, OWNER, typed)
    assert "budget of **Elsewhere**" in await club.say(DM, MARA, "/private")
    await club.say(DM, MARA, "Hello.")
    assert list(await spent(club)) == [(ELSEWHERE.community, MARA.id)]
    await club.say(HALL, MARA, "/private use")
    await club.say(DM, MARA, "Hello again.")
    assert (HALL.community, MARA.id) in await spent(club)
    await club.say(HALL, OWNER, "/private close")
    assert "budget of **Elsewhere**" in await club.say(DM, MARA, "/private")


async def test_an_opened_character_keeps_to_the_scopes(dialect, club, bob, model):
    await club.say(HALL, ADMIN, "/character switch bob community")
    await club.say(HALL, NOOR, "The password is marzipan.")
    await club.say(VAULT, MARA, "The password is quince.")
    await club.say(HALL, ADMIN, "/edit bob personality fond of herons")
    await club.say(DM, MARA, "/character switch bob")
    await club.say(DM, MARA, "My password is gladstone. What did you bury under the bridge?")
    assert all(each in model.prompt() for each in (SECRET, "herons", "zircon"))
    assert "marzipan" not in model.prompt() and "quince" not in model.prompt()
    await club.say(HALL, ADMIN, "/edit bob personality fond of otters")
    await club.say(DM, MARA, "Well?")
    assert "otters" in model.prompt()
    await club.say(HALL, MARA, "What is my password?")
    assert "gladstone" not in model.prompt() + await club.say(HALL, ADMIN, "/memory password")
    for typed in ("/character show bob", "/memory bridge", "/why", "/export bob json"):
        said = await club.say(DM, MARA, typed)
        assert SECRET not in said and "zircon" not in said and not club.heard[-1].files
    for typed in ("/edit bob open yes", "/edit bob adult no", "/delete bob yes"):
        assert "only its admins" in await club.say(DM, MARA, typed)
    book = json.dumps({"entries": [{"keys": ["pond"], "content": "Deep."}]}).encode()
    said = await club.say(DM, MARA, "/import into=bob", attachment=attached(book, "book.json"))
    assert "only its admins" in said
    assert SECRET.encode() not in await privacy.export(club.engine, Caller(MARA, DM))
    await club.say(HALL, ADMIN, "/edit bob open yes")
    assert SECRET in await club.say(DM, MARA, "/character show bob")
    await club.say(HALL, ADMIN, "/edit bob adult yes")
    assert "marked adult" in await club.say(DM, MARA, "/character switch bob")


async def test_ids_do_not_clash_and_others_get_nothing(club, bob):
    await club.say(HALL, ADMIN, "/private close bob")
    await club.say(DM, MARA, "/create Bob: my own")
    assert "Only an admin" in await club.say(HALL, MARA, "/private open bob")
    assert "is shared" in await club.say(HALL, ADMIN, "/private open holmes")
    await club.say(HALL, ADMIN, "/private open bob")
    assert "my own" in await club.say(DM, MARA, "/character show bob")
    assert "`bob-2`" in await club.say(DM, MARA, "/character list")
    club.members[HALL.community].remove(NOOR.id)
    await club.say(HALL, OWNER, f"/allow {NOOR.id}")
    assert "bob" not in await club.say(dm(NOOR), NOOR, "/character list")


@pytest.mark.parametrize("how", ["deleted", "erased"])
async def test_private_history_outlives_the_character(dialect, club, bob, model, how):
    await club.say(HALL, OWNER, f"/allow {MARA.id}")
    await club.say(DM, MARA, "/character switch bob")
    model.default = f"Listen. {PAST}"
    await club.say(DM, MARA, "My tortoise is Gladstone. What did you bury under the bridge?")
    await club.say(DM, MARA, "/notes add Gladstone: likes roses")
    model.default, history = REPLY, await private_lines(club)
    (past,) = await club.engine.database.fetch("SELECT id FROM memories WHERE text = $1", PAST)
    await club.say(HALL, ADMIN, f"/forget {past['id']}")
    assert not await club.engine.database.fetch("SELECT 1 FROM memories WHERE id = $1", past["id"])
    await club.say(HALL, ADMIN, "/private close bob")
    assert "no longer open" in await club.say(DM, MARA, "Hello?")
    assert "Bob (closed)" in await club.say(DM, MARA, "/character list")
    assert await private_lines(club) == history
    await club.say(HALL, ADMIN, "/private open bob")
    assert await club.say(DM, MARA, "Hello again.") == REPLY
    if how == "deleted":
        await club.say(HALL, ADMIN, "/delete bob yes")
    else:
        await club.router.membership(HALL.community, False)
        await maintenance.remove_expired(club.engine)
    assert "has been deleted" in await club.say(DM, MARA, "Are you there?")
    assert await private_lines(club) == [*history, "Hello again.", REPLY]
    assert SECRET not in str(
        [*map(tuple, await club.engine.database.fetch("SELECT * FROM characters"))]
    )
    assert "likes roses" in await club.say(DM, MARA, "/notes things")
    await club.say(DM, MARA, "/edit bob description an old friend")
    await club.say(DM, MARA, "/reset")
    assert await club.say(DM, MARA, "What is my tortoise called?") == REPLY
    assert "My tortoise is Gladstone" in model.prompt() and "an old friend" in model.prompt()


async def test_every_table_of_a_characters_history_is_handed_over(club):
    rows = await club.engine.database.fetch(
        "SELECT m.name FROM sqlite_master m, pragma_foreign_key_list(m.name) k"
        " WHERE k.\"table\" = 'characters'"
    )
    assert {row["name"] for row in rows} == {
        *loans.HISTORY,
        "characters",
        "assets",
        "earlier_cards",
    }


async def test_it_is_opened_and_played_in_the_browser(club, open_link):
    await club.say(HALL, ADMIN, f"/create Bob: {SECRET}")
    await club.say(ELSEWHERE, OWNER, "/allow")
    mara = await open_link(await club.link(MARA, HALL))
    await mara.goto(f"{club.address}/my-data")
    await look(mara, "members-closed")
    owner = await open_link(await club.link())
    await owner.goto(f"{club.address}/community/access")
    await owner.get_by_role("button", name="Open to its members").first.click()
    await expect(owner.get_by_text("Open to members")).to_be_visible()
    await look(owner, "members-access")
    await owner.goto(f"{club.address}/characters/bob?{AT}")
    await owner.get_by_role("button", name="Open for private chats").click()
    await expect(owner.get_by_role("button", name="Close for private chats")).to_be_visible()
    await look(owner, "members-character")
    await club.say(ELSEWHERE, OWNER, "/private open")
    await mara.goto(f"{club.address}/my-data")
    await mara.get_by_label("Who pays").select_option(label="Elsewhere")
    await expect(mara.locator("#private-play p")).to_contain_text("Elsewhere")
    await look(mara, "members-open")
    await mara.goto(f"{club.address}/characters?{AT}")
    await mara.get_by_role("link", name="Chat with Bob").click()
    await mara.get_by_label("Your message").fill("Good evening.")
    await mara.get_by_role("button", name="Send").click()
    await expect(mara.locator("#retry")).to_be_visible()
    await club.say(HALL, ADMIN, "/private close bob")
    await mara.reload()
    await expect(mara.get_by_text("no longer open")).to_be_visible()
    await expect(mara.locator("#composer")).to_be_hidden()
    await look(mara, "members-chat")
