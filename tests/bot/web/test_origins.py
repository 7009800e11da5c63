"""An error speaks of the place where the setting was made."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.async_api import expect

from emorag.bot.app import greet_model
from emorag.bot.settings import Settings, saved
from emorag.bot.settings.saved import Saved, SavedModel
from emorag.core.errors import ModelError
from emorag.core.models.server import providers
from tests.loopback.openai import ModelServer, failure
from tests.support.cli import emorag, emorag_json, running, until_logged
from tests.support.live import ask
from tests.support.web import WebClub, free_port, look


@pytest.fixture
async def server(home):
    """It was chosen on the Set-up page, and has since revoked the key."""
    async with ModelServer() as server:
        server.accepted_keys = set()
        server.saved = Saved(model=SavedModel(url=server.url, key="sk-revoked", name="scripted"))
        saved.write(home, server.saved)
        yield server


async def test_chat_the_web_the_log_and_doctor_lead_to_the_page(
    home, server, platforms, open_link, monkeypatch
):
    discord, telegram = platforms
    olga, port = telegram.user("Olga"), free_port()
    link = f"http://127.0.0.1:{port}/setup"
    saved.write(home, server.saved.model_copy(update={"tokens": {"discord": "revoked-token"}}))
    env = {**discord.env, **telegram.env, "EMORAG_WEB_PORT": str(port), "EMORAG_OWNERS": olga.key}
    for name, value in (env | {"DISCORD_TOKEN": ""}).items():
        monkeypatch.setenv(name, value)
    async with running(telegram) as bot:
        assert link in (await ask(telegram, telegram.dm(olga), olga, "Hello.")).text
        await until_logged(bot, "Discord rejected the token")
        page = await open_link((await emorag_json("login"))[0]["url"])
        page.refusals = [502]
        await page.goto(link.replace("setup", "chat"))
        await page.get_by_label("What should the characters call you?").fill("Olga")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("button", name="Edit").first).to_be_attached()
        await page.get_by_role("textbox", name="message").first.fill("Hello.")
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("Check the API key.")).to_be_visible()
        await look(page, "chat-wrong-key")
        await page.get_by_role("link", name=link).click()
        await expect(page.get_by_role("region", name="Discord")).to_contain_text(
            "rejected the token"
        )
        await expect(page.locator("main")).not_to_contain_text("Open the Set-up page")
        await page.close()
        logged = bot.log()
    for text in (logged, (await emorag("doctor")).stdout):
        assert f"Check the API key. Open the Set-up page: {link}" in text
        assert f"Reset Token. Open the Set-up page: {link}" in text
        assert "OPENAI_API_KEY" not in text and "DISCORD_TOKEN" not in text


async def test_with_the_web_app_off_it_says_how_to_reach_the_page(server):
    result = await emorag("chat", stdin="Hello.\n")
    assert "Set-up page. To open it, set EMORAG_WEB_PORT." in result.stderr
    assert "OPENAI_API_KEY" not in result.stderr


async def test_the_environment_is_named_when_it_comes_first(server, model):
    model.accepted_keys = set()
    text = (await emorag("doctor", EMORAG_WEB_PORT=str(free_port()))).stdout
    assert "Check OPENAI_API_KEY." in text and "/setup" not in text


@pytest.mark.parametrize(
    ("status", "named"),
    [(401, "its key in EMORAG_API_KEYS"), (404, "the address in EMORAG_FALLBACK_MODEL")],
)
async def test_a_model_on_another_server_names_its_own_settings(server, status, named):
    async with ModelServer(default=failure(status)) as other:
        settings = Settings(fallback_model=f"spare@{other.url}").with_saved(server.saved)
        with pytest.raises(ModelError, match=named) as raised:
            await greet_model(settings, settings.fallback_model)
    assert "OPENAI" not in str(raised.value) and "Set-up" not in str(raised.value)


async def test_llama_cpp_is_found_on_its_earlier_port(home, open_link, monkeypatch):
    async with ModelServer() as older, WebClub() as club:
        async with ModelServer() as stopped:
            (llama,) = (each for each in providers.PROVIDERS if each.earlier_port)
            moved = replace(llama, url=stopped.url, earlier_port=urlsplit(older.url).port)
        monkeypatch.setattr(providers, "PROVIDERS", (moved,))
        monkeypatch.setattr("emorag.bot.web.pages.setup.PROVIDERS", (moved,))
        page = await open_link(await club.link())
        await page.get_by_label("llama.cpp").check()
        await page.get_by_label("API key").fill("sk-for-llama")
        await page.get_by_role("button", name="Test the connection").click()
        await expect(page.get_by_label("Address", exact=True)).to_have_value(older.url)
        assert older.listing_keys == ["Bearer none"]
        await page.get_by_role("button", name="Use this model").click()
        await expect(page.get_by_role("status")).to_contain_text("in use now")
        assert saved.read(home).model.url == older.url
        await page.close()
        with pytest.raises(ModelError, match=f"llama.cpp listen at {older.url}"):
            await greet_model(Settings(OPENAI_BASE_URL=stopped.url, model="any"))
