"""Characters under their own names on Discord."""

import asyncio
import logging
from dataclasses import replace

import pytest

from emorag.bot.adapters.discord import sending, webhooks
from emorag.bot.mail.messages import Outgoing, Speaker
from emorag.core.errors import PlatformError
from tests.bot.adapters.harness import PNG, place_of, serving
from tests.loopback import discord_payloads as payloads
from tests.loopback.discord import DiscordLoopback


@pytest.fixture
async def server():
    async with DiscordLoopback() as server:
        yield server


def line(name="Ada", text="Hi", key=None):
    return Outgoing(text, f"{name} {text}", speaker=Speaker(key or name, name))


def count(server, endpoint):
    return sum(name == endpoint for name, _ in server.requests)


async def test_a_character_keeps_one_webhook_and_its_token_stays_secret(server, host, caplog):
    caplog.set_level(logging.DEBUG)
    chat = server.group()
    foreign = server.add_webhook(chat, "Ada")
    for key in ("old", "new"):
        async with serving(server, host) as adapter:
            message = line(text="@everyone", key=key)
            await asyncio.gather(*(adapter.send(place_of(chat), message) for _ in range(2)))
        (own,) = [hook for hook in server.webhooks.values() if hook is not foreign]
        assert (own.name, own.avatar) == ("Ada", PNG + key.encode())
    posts = [(m.speaker, m.text, m.raw["allowed_mentions"]) for m in server.sent(chat)]
    assert posts == [("Ada", "@everyone", {"parse": []})] * 4
    assert "secret" not in caplog.text


async def test_a_large_cast_shares_a_webhook(server, adapter):
    chat, names = server.group(), [f"Guard {number}" for number in range(18)]
    for name in names:
        await adapter.send(place_of(chat), line(name))
    assert [message.speaker for message in server.sent(chat)] == names
    assert len(server.webhooks) < 15


async def test_a_thread_uses_its_parents_webhook(server, host):
    chat = server.group()
    thread = server.thread(chat)
    place = replace(place_of(thread), parent=chat.key)
    async with serving(server, host) as adapter:
        sent = await adapter.send(place, line())
    async with serving(server, host) as adapter:
        await adapter.edit(place, sent, line(text="Bye"))
        assert [(m.speaker, m.text) for m in server.current(thread)] == [("Ada", "Bye")]
        await adapter.delete(place, sent)
    assert server.current(thread) == []
    assert [hook.channel for hook in server.webhooks.values()] == [chat.id]


async def test_forbidden_names_are_made_legal(server, adapter):
    chat = server.group()
    for name in ("Clyde", "DISCORD" * 12, "everyone", "@a#b:````", " "):
        await adapter.send(place_of(chat), line(name))
        assert (await server.next_message(chat)).speaker


async def test_a_deleted_webhook_is_replaced(server, adapter):
    chat = server.group()
    await adapter.send(place_of(chat), line())
    server.webhooks.clear()
    for text in ("Two", "Three"):
        await adapter.send(place_of(chat), line(text=text))
    assert [message.speaker for message in server.sent(chat)] == ["Ada"] * 3
    assert count(server, "send") == 4


@pytest.mark.parametrize("obstacle", ["permission", "endpoint", "full"])
async def test_without_webhooks_a_label_is_used_and_nothing_is_retried(server, adapter, obstacle):
    chat = server.group()
    server.webhooks_allowed = obstacle != "permission"
    server.fail("webhooks", count=int(obstacle == "endpoint"), status=404)
    for _ in range(15 if obstacle == "full" else 0):
        server.add_webhook(chat)
    await adapter.send(place_of(chat), line())
    sent = await adapter.send(place_of(chat), line("Bo"))
    await adapter.edit(place_of(chat), sent, line("Bo", "Bye"))
    assert [message.text for message in server.current(chat)] == ["**Ada:** Hi", "**Bo:** Bye"]
    assert (count(server, "webhooks"), count(server, "create_webhook")) == (1, 0)


async def test_a_permission_granted_later_is_used(server, adapter, monkeypatch):
    monkeypatch.setattr(webhooks, "PAUSE_SECONDS", 0)
    chat = server.group()
    for server.webhooks_allowed in (False, True):
        await adapter.send(place_of(chat), line())
    assert [message.speaker for message in server.sent(chat)] == [None, "Ada"]


async def test_a_lost_answer_does_not_post_twice(server, adapter):
    chat = server.group()
    server.fail_sends(status=502, delivered=True)
    sent = await adapter.send(place_of(chat), line())
    assert [message.key for message in server.sent(chat)] == [sent]


async def test_a_failed_post_is_left_to_the_caller(server, adapter, monkeypatch):
    monkeypatch.setattr(sending, "ECHO_SECONDS", 0.01)
    server.fail_sends()
    with pytest.raises(PlatformError) as raised:
        await adapter.send(place_of(server.group()), line())
    assert (raised.type, count(server, "send")) == (PlatformError, 1)


async def test_a_reply_to_a_character_is_heard_and_a_proxys_copy_replaces_it(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    sent = await adapter.send(place_of(chat), line())
    said = await server.say(chat, mara, "m: hello", reply_to=await server.next_message(chat))
    proxy = payloads.user(mara) | {"id": "7", "bot": True}
    await server.say(chat, mara, "hello", author=proxy, webhook_id="7")
    await server.delete(said)
    heard = await host.next()
    assert (heard.replied_to, heard.addressed) == (sent, True)
    kind, original, copy = await host.next()
    assert (kind, original, copy.text, copy.sender.id) == ("proxied", said.key, "hello", mara.key)
