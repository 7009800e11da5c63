"""The set-up screen. Every address that is tried here is a server of the test's own."""

import re

import pytest
from playwright.async_api import expect

from emorag.bot.settings import load_settings, saved
from emorag.bot.settings.saved import Saved, SavedModel
from tests.loopback.openai import ModelServer
from tests.support.cli import emorag_json, running, until_logged
from tests.support.club import ADMIN
from tests.support.live import ask
from tests.support.web import WebClub, connected, free_port, look

KEY = "sk-typed-on-the-page"


@pytest.fixture
async def server():
    """A model server that no setting names."""
    async with ModelServer() as server:
        server.models, server.accepted_keys = ["zephyr", "<b>aria</b>"], {KEY}
        yield server


@pytest.fixture
async def club(addresses):
    async with WebClub() as club:
        yield club


async def owner_link(bot):
    await until_logged(bot, "The web app is at")
    return (await emorag_json("login"))[0]["url"]


async def test_a_newcomer_sets_everything_up(addresses, home, platforms, server, open_link):
    discord, telegram = platforms
    telegram.privacy = True
    async with running(EMORAG_EMBEDDED_MODEL=str(home / "never-loaded")) as bot:
        page = await open_link(await owner_link(bot))
        answers = []
        page.on("response", answers.append)
        page.refusals = [400]
        assert page.url.endswith("/setup")
        await look(page, "setup-empty")
        await page.get_by_label("Ollama").focus()
        for _ in range(4):
            await page.keyboard.press("ArrowDown")
        await expect(page.get_by_label("Address", exact=True)).to_have_value(re.compile("router"))
        await look(page, "setup-preset")
        assert (server.listing_keys, discord.requests, telegram.requests) == ([], [], [])

        await page.get_by_label("Other server").check()
        await page.get_by_label("Address", exact=True).fill(server.url)
        await page.get_by_label("API key").fill("sk-the-wrong-one")
        await page.keyboard.press("Enter")
        await page.get_by_role("listbox", name="Model").select_option("zephyr")
        await page.get_by_role("button", name="Use this model").click()
        await expect(page.get_by_role("alert")).to_contain_text("Check the API key.")
        await look(page, "setup-wrong-key")
        assert not (home / saved.FILE_NAME).exists()
        await page.get_by_label("API key").fill(KEY)
        await page.get_by_role("button", name="Test the connection").click()
        await page.get_by_role("listbox", name="Model").select_option("<b>aria</b>")
        await page.get_by_role("button", name="Use this model").click()
        await expect(page.locator(".in-use")).to_contain_text(f"<b>aria</b> at {server.url}")

        for platform in platforms:
            part = page.get_by_role("region", name=platform.platform.title())
            await part.get_by_label("token").fill("1:not-the-token")
            await part.get_by_role("button", name="Check and connect").click()
            await expect(part.get_by_role("alert")).to_contain_text("rejected the token")
            await part.get_by_label("token").fill(f" {platform.token} ")
            await part.get_by_role("button", name="Check and connect").click()
            await expect(part.get_by_text("Connected", exact=True)).to_be_visible()
        await expect(page.get_by_text("Connected", exact=True)).to_have_count(2)
        invite = page.get_by_role("link", name="Add the bot to a server")
        await expect(invite).to_have_attribute("href", re.compile("authorize.*client_id=42"))

        for platform in platforms:
            olga = platform.user("Olga")
            assert "private" in (await ask(platform, platform.dm(olga), olga, "Hello.")).text
            await page.get_by_role("button", name="Get a code").click()
            code = await page.locator("#owner-code").inner_text()
            await look(page, "setup-code")
            assert "an owner" in (await ask(platform, platform.dm(olga), olga, code)).text
            await expect(page.get_by_text(olga.key)).to_be_visible()
            assert (await ask(platform, platform.dm(olga), olga, "Hello.")).text == "Quite so."
        assert server.requests[-1]["model"] == "<b>aria</b>"
        await look(page, "setup-done")

        shown = [await each.text() for each in answers if each.url.endswith("/setup")]
        for secret in (KEY, discord.token, telegram.token):
            assert secret not in "".join((*shown, await page.content(), bot.log()))
        assert (home / saved.FILE_NAME).stat().st_mode & 0o777 == 0o600
        assert "never-loaded" not in bot.log().replace("never-loaded, a small model", "")
        assert "Traceback" not in bot.log()
        await page.close()
        bot.terminate()
        assert await bot.wait() == 0
    findings = {each["subject"]: each for each in await emorag_json("doctor")}
    assert findings["Model"]["detail"] == "<b>aria</b> answers"
    assert findings["Discord token"]["ok"] and "Owners" not in findings


async def test_a_saved_token_that_was_revoked_is_mended_on_the_page(
    addresses, home, platforms, model, open_link
):
    _, telegram = platforms
    saved.write(home, Saved(model=SavedModel(), tokens={"telegram": "1:revoked-token"}))
    async with running() as bot:
        page = await open_link(await owner_link(bot))
        await page.get_by_role("link", name="Set-up").click()
        part = page.get_by_role("region", name="Telegram")
        await expect(part).to_contain_text("Telegram rejected the token")
        await expect(page.get_by_role("region", name="Model")).to_contain_text(
            "OPENAI_BASE_URL and EMORAG_MODEL are set in the environment"
        )
        await look(page, "setup-stopped")
        await part.get_by_label("token").fill(telegram.token)
        await page.keyboard.press("Enter")
        await expect(part.get_by_text("Connected", exact=True)).to_be_visible()
        await part.get_by_role("button", name="Remove the token").click()
        await page.get_by_role("dialog").get_by_role("button", name="Remove the token").click()
        await expect(part.get_by_text("Not set up")).to_be_visible()
        assert saved.read(home).tokens == {}
        await page.close()


async def test_the_built_in_model_is_chosen_by_keyboard(visit, home):
    page = await visit("/setup")
    await page.get_by_label("Ollama").focus()
    await page.keyboard.press("ArrowUp")
    await page.keyboard.press("Tab")
    await look(page, "setup-built-in")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("status")).to_contain_text("The built-in model is in use.")
    assert saved.read(home).model == SavedModel()


async def test_only_an_owner_is_sent_to_set_up_or_may_use_it(club, server):
    owner, admin = await club.client(), await club.client(ADMIN)
    assert (await owner.get("/")).headers["Location"] == "/setup"
    assert (await admin.get("/")).headers["Location"] == "/chat"
    assert [(await admin.get(path)).status for path in ("/setup", "/setup/state")] == [403, 403]
    fields = {"url": server.url, "model": "zephyr", "platform": "discord", "token": "x"}
    for path in (
        "models",
        "model",
        "tuning",
        "connect",
        "check",
        "disconnect",
        "code",
        "remove-owner",
    ):
        assert (await admin.post(f"/setup/{path}", fields)).status == 403
    assert server.listing_keys == server.requests == []
    assert not (await owner.post("/setup/model", provider="built-in")).error
    assert not load_settings().needs_setting_up


async def test_a_saved_key_goes_only_to_its_own_address(club, home, server):
    saved.write(home, Saved(model=SavedModel(url=server.url, key=KEY, name="zephyr")))
    club.site.use(club.engine, [], load_settings())
    owner = await club.client()
    async with ModelServer() as other:
        await owner.post("/setup/models", url=f"{server.url}/chat/completions")
        await owner.post("/setup/models", url=other.url)
        assert not (await owner.post("/setup/model", url=other.url, model="scripted")).error
        assert server.listing_keys == [f"Bearer {KEY}"]
        assert {*other.listing_keys, *other.keys} == {"Bearer none"}
    assert KEY not in (home / saved.FILE_NAME).read_text()


async def test_bad_choices_are_explained_and_not_saved(club, home, server):
    owner, closed = await club.client(), f"http://127.0.0.1:{free_port()}/v1"
    good = {"url": server.url, "key": KEY, "model": "zephyr"}
    for path, fields, words in (
        ("models", {"url": ""}, "Give the server's address"),
        ("models", {"url": "127.0.0.1:1/v1"}, "The address must be a URL"),
        ("models", {"url": "http://127.0.0.1:port"}, "The address"),
        ("models", {"url": "http://127.0.0.999"}, "The address"),
        ("models", {"url": "http://[::1"}, "The address"),
        ("models", {"url": f"{server.url}\n\tx y"}, "The address"),
        ("models", {"url": server.url.replace("//", "//me:hunter22@")}, "no password"),
        ("models", {"url": closed}, "Start it, or correct the address."),
        ("models", good | {"key": "hunter22 x"}, "The API key has a space"),
        ("model", good | {"key": "Bearer hunter22"}, "refuses the key"),
        ("model", good | {"key": "hunter22"}, "refuses the key"),
        ("model", good | {"model": ""}, "Choose one"),
        ("model", good | {"model": f"zephyr@{closed}"}, "Choose one"),
        ("connect", {"platform": "irc", "token": "x"}, "not one of"),
        ("connect", {"platform": "discord", "token": ""}, "Paste the token"),
        ("connect", {"platform": "discord", "token": "hunter22 x"}, "The token has a space"),
        ("check", {"platform": "telegram"}, "Paste the token"),
    ):
        answer = await owner.post(f"/setup/{path}", fields)
        assert words in answer.error and "hunter22" not in answer.text
    assert not (home / saved.FILE_NAME).exists()
    server.models = []
    for url in (server.url, server.url.removesuffix("/v1")):
        assert "lists no models" in (await owner.post("/setup/models", url=url)).text


async def test_what_the_environment_sets_cannot_be_chosen_or_seen(addresses, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//me:hunter22@"))
    monkeypatch.setenv("DISCORD_TOKEN", "hunter22")
    async with WebClub() as club, connected(club.address) as owner:
        await owner.log_in(await club.link())
        page = (await owner.get("/setup")).text
        assert "<code>DISCORD_TOKEN</code>" in page and "hunter22" not in page
        for path in ("models", "model", "connect"):
            fields = {"url": server.url, "model": "zephyr", "platform": "discord", "token": "x"}
            assert "comes first" in (await owner.post(f"/setup/{path}", fields)).error
    assert server.listing_keys == []
