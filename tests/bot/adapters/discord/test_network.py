"""The proxy variables."""

import pytest

from emorag.bot.adapters.discord import checks
from emorag.bot.mail.messages import Outgoing, Speaker
from tests.bot.adapters.harness import RecordingHost, place_of, serving
from tests.loopback.discord import DiscordLoopback
from tests.loopback.http_proxy import http_proxy
from tests.loopback.sending_media import send

LOGIN = "Proxy-Authorization: Basic bWU6c0BmZQ=="


@pytest.fixture
async def server(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    async with DiscordLoopback() as server:
        yield server


async def use_everything(server):
    chat, host = server.group(), RecordingHost()
    async with serving(server, host) as adapter:
        await send(server, chat, server.user("Mara"), ("photo", b"pixels", {}))
        message = await host.next()
        assert await adapter.fetch(message, message.media[0]) == b"pixels"
        await adapter.send(place_of(chat), Outgoing("Hm.", "key", speaker=Speaker("a", "Anne")))
        assert server.sent(chat)[0].speaker == "Anne"
    assert (await checks.check(server.token, server.api_url))[0].ok


async def test_every_kind_of_request_goes_through_the_proxy(server, monkeypatch):
    async with http_proxy(server.url) as (address, heads):
        monkeypatch.setenv("HTTP_PROXY", f"http://me:s%40fe@{address}")
        await use_everything(server)
    for path in ("/users/@me", "/gateway?", "/cdn/", "/v10/webhooks/"):
        assert any(path in head for head in heads), path
    assert sum("/api/v10/" in head for head in heads) == len(server.requests)
    assert all(LOGIN in head and "\nAuthorization: Basic" not in head for head in heads)


async def test_no_proxy_is_obeyed(server, monkeypatch):
    async with http_proxy(server.url) as (address, heads):
        monkeypatch.setenv("http_proxy", address)
        monkeypatch.setenv("NO_PROXY", "example.invalid, 127.0.0.1")
        await use_everything(server)
    assert not heads


async def test_https_asks_for_a_tunnel_and_a_refusal_shows_no_password(server, monkeypatch):
    async with http_proxy(server.url) as (address, heads):
        monkeypatch.setenv("HTTPS_PROXY", f"me:s%40fe@{address}")
        (finding,) = await checks.check(server.token, server.api_url.replace("http", "https"))
    assert heads[0].startswith(f"CONNECT {server.url.removeprefix('http://')} ")
    assert LOGIN in heads[0] and server.token not in heads[0]
    assert not finding.ok and "403" in finding.detail and "me:" not in finding.detail


async def test_a_proxy_that_cannot_be_used_is_named_and_not_bypassed(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url.replace("http", "socks5"))
    (finding,) = await checks.check(server.token, server.api_url)
    assert "HTTP_PROXY must be like" in finding.detail and not server.requests
