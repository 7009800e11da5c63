"""What Discord and Telegram must do alike."""

import asyncio
import logging
from dataclasses import replace

import aiohttp
import pytest
import truststore

from emorag.bot.adapters.discord import checks as discord_checks
from emorag.bot.adapters.telegram import checks as telegram_checks
from emorag.bot.mail.adapter import UndeliverableError
from emorag.bot.mail.messages import Incoming, Outgoing, Reply
from emorag.core.errors import PlatformError
from emorag.core.places.place import Person, Place
from tests.bot.adapters.harness import adapter_for, place_of, serving
from tests.loopback.discord import DiscordLoopback
from tests.loopback.driver import eventually
from tests.loopback.telegram import TelegramLoopback

pytestmark = pytest.mark.usefixtures("short_pauses")


@pytest.fixture(params=[DiscordLoopback, TelegramLoopback])
async def server(request):
    async with request.param() as server:
        yield server


async def check(server, token):
    if server.platform == "discord":
        return await discord_checks.check(token, server.api_url)
    return await telegram_checks.check(token, server.url)


async def test_a_dm_is_private_and_addressed(server, host, adapter):
    mara = server.user("Mara")
    chat = server.dm(mara)
    said = await server.say(chat, mara, "hello")
    place = Place(chat.key, mara.key, private=True)
    heard = replace(await host.next(), sent_at=None)
    assert heard == Incoming(said.key, place, Person(mara.key, "Mara"), "hello", True)
    assert host.platforms == [server.platform]


@pytest.mark.parametrize(("text", "mention"), [("hi", False), ("hi", True), ("", True)])
async def test_a_mention_addresses_the_bot_and_is_removed(server, host, adapter, text, mention):
    chat = server.group()
    await server.say(chat, server.user("Mara"), text, mention=mention)
    heard = await host.next()
    assert (heard.place, heard.text, heard.addressed) == (place_of(chat), text, mention)


async def test_only_a_reply_to_the_bot_addresses_it(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    sent = await adapter.send(place_of(chat), Outgoing("Well met.", "1"))
    answer = await server.say(chat, mara, "you too", reply_to=await server.next_message(chat))
    await server.say(chat, mara, "I said", reply_to=answer)
    first, second = await host.next(), await host.next()
    assert (first.addressed, first.replied_to) == (True, sent)
    assert (second.addressed, second.replied_to) == (False, answer.key)


async def test_a_slow_host_gets_messages_in_order(server, host, adapter):
    host.before_receive = lambda message: asyncio.sleep(0.05 - int(message.text) / 100)
    chat, mara = server.group(), server.user("Mara")
    for number in range(5):
        await server.say(chat, mara, str(number))
    assert [(await host.next()).text for _ in range(5)] == list("01234")


async def test_a_redelivered_message_keeps_its_id(server, host, adapter):
    await server.say(server.group(), server.user("Mara"), "once")
    await server.redeliver()
    assert await host.next() == await host.next()


@pytest.mark.parametrize(("admin", "dm"), [(True, False), (False, False), (True, True)])
async def test_admins_are_known_in_groups_only(server, host, adapter, admin, dm):
    mara = server.user("Mara", admin=admin)
    await server.command(server.dm(mara) if dm else server.group(), mara, "say", text="hi")
    assert await (await host.next()).is_admin() is (admin and not dm)


async def test_a_running_command_holds_nothing_up_and_its_answer_is_split(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    await server.command(chat, mara, "say", text="hi")
    await server.say(chat, mara, "meanwhile")
    invocation = await host.next()
    assert (await host.next()).text == "meanwhile"
    await invocation.respond(Reply("word " * 1000))
    assert " ".join(part.text for part in server.sent(chat)).split() == ["word"] * 1000


async def test_a_reply_to_a_deleted_message_is_sent(server, adapter):
    chat = server.group()
    said = await server.say(chat, server.user("Mara"), "oops")
    await server.delete(said)
    sent = await adapter.send(place_of(chat), Outgoing("What?", "1", reply_to=said.key))
    assert [message.key for message in server.sent(chat)] == [sent]


async def test_a_rate_limit_is_waited_out(server, adapter):
    chat = server.group()
    server.fail_sends(status=429, retry_after=0.1)
    began = asyncio.get_running_loop().time()
    await adapter.send(place_of(chat), Outgoing("Hello", "1"))
    assert asyncio.get_running_loop().time() - began >= 0.1
    assert len(server.sent(chat)) == 1


@pytest.mark.parametrize(
    ("status", "kind"), [(400, UndeliverableError), (403, UndeliverableError), (503, PlatformError)]
)
async def test_failures_say_whether_to_try_again(server, adapter, status, kind):
    server.fail_sends(status=status)
    with pytest.raises(PlatformError) as raised:
        await adapter.send(place_of(server.group()), Outgoing("Hello", "1"))
    assert raised.type is kind


async def test_typing_is_shown_and_never_fails(server, adapter):
    chat = server.group()
    server.fail("typing", status=403)
    server.fail("sendChatAction", status=403)
    asked = len(server.requests)
    async with adapter.typing(place_of(chat)):
        await eventually(lambda: len(server.requests) > asked)
    async with adapter.typing(place_of(chat)):
        assert await eventually(lambda: server.typing) == [chat.key]


async def test_sending_outlasts_receiving_but_not_closing(server, host, adapter):
    chat = server.group()
    await adapter.stop_receiving()
    if server.platform == "discord":
        reached_the_client = adapter._clients[None].wait_for("message", timeout=10)
    await server.say(chat, server.user("Mara"), "too late")
    if server.platform == "discord":
        await reached_the_client
    await adapter.send(place_of(chat), Outgoing("Goodbye", "1"))
    assert server.platform == "discord" or server.pending
    assert host.events.empty()
    await adapter.close()
    with pytest.raises(PlatformError, match="not connected"):
        await adapter.send(place_of(chat), Outgoing("Again", "2"))


async def test_a_second_start_hears_chats_from_before(server, host):
    async with serving(server, host):
        chat = server.group()
    async with serving(server, host):
        await server.say(chat, server.user("Mara"), "back?")
        assert (await host.next()).place == place_of(chat)


async def test_chat_works_when_commands_cannot_be_registered(server, host, caplog):
    server.fail("commands", status=403)
    server.fail("setMyCommands", status=404)
    async with serving(server, host, wait=False):
        await eventually(lambda: "Could not" in caplog.text)
        await server.say(server.group(), server.user("Mara"), "hello")
        assert (await host.next()).text == "hello"


@pytest.mark.parametrize("token", ["1:wrong-secret", "1:wrong\nsecret"])
async def test_a_bad_token_is_explained_and_not_shown(server, host, token):
    with pytest.raises(PlatformError, match=r"rejected \w+_TOKEN") as raised:
        await adapter_for(server, token).serve(host)
    (finding,) = await check(server, token)
    assert (finding.ok, finding.detail) == (False, str(raised.value))
    assert "secret" not in finding.detail


async def test_a_platform_that_is_down_is_explained_and_tried_until_it_is_up(server, host, caplog):
    server.fail("application")
    server.fail("getMe")
    (finding,) = await check(server, server.token)
    assert not finding.ok
    assert "Cannot reach" in finding.detail
    for endpoint in ("me", "getMe"):
        server.fail(endpoint, count=5)
    async with serving(server, host):
        assert host.platforms == [server.platform]
    assert caplog.text.count("Cannot reach") == 5


async def test_the_systems_certificates_are_used_where_python_has_none(server, host, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "/nowhere")
    contexts, connect = [], aiohttp.TCPConnector.connect

    def record(connector, *arguments, **options):
        contexts.append(type(connector._ssl))
        return connect(connector, *arguments, **options)

    monkeypatch.setattr(aiohttp.TCPConnector, "connect", record)
    async with serving(server, host):
        await check(server, server.token)
    assert set(contexts) == {truststore.SSLContext}


async def test_someone_else_is_an_admin_only_if_the_platform_says_so(server, host, adapter):
    ada, tom, mara = (server.user(name, admin=name == "Ada") for name in ("Ada", "Tom", "Mara"))
    chat = server.group()
    await server.command(chat, mara, "say", text="hi")
    ask = (await host.next()).is_other_admin
    others = (ada.key, tom.key, f"{server.platform}:7", "terminal:me")
    assert [await ask(other) for other in others] == [True, False, False, False]
    await server.command(server.dm(mara), mara, "say", text="hi")
    assert not await (await host.next()).is_other_admin(ada.key)


async def test_membership_is_only_denied_on_a_clear_answer(server, host):
    chat, adapter = server.group(), adapter_for(server)
    assert await adapter.is_member(chat.community) is None
    async with serving(server, host, adapter):
        server.fail("guild")
        server.fail("getChatMember")
        assert [await adapter.is_member(chat.community) for _ in range(2)] == [None, True]
        await server.remove_bot(chat)
        assert await adapter.is_member(chat.community) is False


async def test_flood_control_delays_messages_and_loses_none(server, adapter):
    chat, server.flood_limit = server.group(), (2, 0.3)
    for number in "012":
        await adapter.send(place_of(chat), Outgoing(number, number))
    assert [message.text for message in server.sent(chat)] == list("012")


async def test_the_token_reaches_no_log(server, host, caplog):
    caplog.set_level(logging.DEBUG)
    async with serving(server, host) as adapter:
        await adapter.send(place_of(server.group()), Outgoing("Hello", "1"))
    assert caplog.records
    assert "secret" not in caplog.text


async def test_the_doctor_passes_a_good_setup_and_gives_the_link(server):
    findings = await check(server, server.token)
    assert [finding.ok for finding in findings] == [True] * 3
    link = findings[-1].detail
    assert "scope=bot+applications.commands" in link or "Emorag_bot?startgroup" in link


async def test_the_doctor_warns_of_hidden_messages(server):
    server.content_intent, server.privacy = False, True
    (failed,) = [finding for finding in await check(server, server.token) if not finding.ok]
    assert not failed.fatal


@pytest.mark.parametrize("delay", [0, 0.002, 0.005, 0.01, 0.03])
async def test_closing_during_the_start_ends_serving(server, host, delay):
    adapter = adapter_for(server)
    serve = asyncio.create_task(adapter.serve(host))
    await asyncio.sleep(delay)
    async with asyncio.timeout(5):
        await adapter.close()
        assert await serve is None
