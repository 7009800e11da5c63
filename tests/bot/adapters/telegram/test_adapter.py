import asyncio

import pytest

from emorag.bot.adapters.telegram import press
from emorag.bot.mail.adapter import UndeliverableError
from emorag.bot.mail.messages import Button, File, Outgoing, Reply
from emorag.core.errors import PlatformError, StorageError
from emorag.core.places.place import Person
from tests.bot.adapters.harness import adapter_for, place_of, serving
from tests.loopback.driver import eventually
from tests.loopback.telegram import TelegramLoopback
from tests.loopback.telegram_rules import BOT

pytestmark = pytest.mark.usefixtures("short_pauses")


@pytest.fixture
async def server():
    async with TelegramLoopback() as server:
        yield server


async def test_a_topic_is_its_own_conversation(server, host, adapter):
    topic = server.topic(server.group())
    await server.say(topic, server.user("Mara"), "hi")
    heard = await host.next()
    assert (heard.place, heard.addressed, heard.replied_to) == (place_of(topic), False, None)
    async with adapter.typing(heard.place):
        assert await eventually(lambda: server.typing) == [topic.key]
    await adapter.send(heard.place, Outgoing("Hello", "1", heard.id))
    assert (await server.next_message(topic)).text == "Hello"


async def test_a_chain_of_replies_is_not_a_topic(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    await server.say(chat, mara, "two", reply_to=await server.say(chat, mara, "one"))
    assert (await host.next()).place == (await host.next()).place


async def test_captions_count_bots_are_marked_and_channel_posts_are_dropped(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    await server.say(chat, mara, None)
    await server.say(chat, mara, "bot", **{"from": {"id": 7, "is_bot": True, "first_name": "B"}})
    channel = {"id": -5, "type": "channel", "title": "News"}
    await server.say(chat, mara, "post", sender_chat=channel, is_automatic_forward=True)
    await server.say(chat, mara, None, caption="look, @emorag_BOT")
    assert (await host.next()).from_bot
    heard = await host.next()
    assert (heard.text, heard.addressed) == ("look,", True)


@pytest.mark.parametrize("own_group", [True, False])
async def test_a_chat_that_speaks_is_an_admin_only_of_itself(server, host, adapter, own_group):
    chat = server.group()
    speaker = {"id": chat.id if own_group else -5, "type": "supergroup", "title": "Guild"}
    stand_in = {"from": {"id": 1087968824, "is_bot": True, "first_name": "Group"}}
    await server.say(chat, server.user("Mara"), "/say hi", sender_chat=speaker, **stand_in)
    invocation = await host.next()
    assert invocation.sender.id == f"telegram:{speaker['id']}"
    assert await invocation.is_admin() is own_group


@pytest.mark.parametrize(
    ("text", "dm", "expected"),
    [
        ("/say one\ntwo", False, ("say", "one\ntwo")),
        ("/SAY@emorag_BOT hi", False, ("say", "hi")),
        ("/say@other_bot hi", False, None),
        ("/roll", False, None),
        ("/roll@Emorag_bot", False, ("roll", "")),
        ("/roll", True, ("roll", "")),
    ],
)
async def test_which_commands_are_ours(server, host, adapter, text, dm, expected):
    mara = server.user("Mara")
    chat = server.dm(mara) if dm else server.group()
    await server.say(chat, mara, text)
    await server.say(chat, mara, "/say last")
    invocation = await host.next()
    assert (invocation.name, invocation.arguments) == (expected or ("say", "last"))


async def test_an_admin_who_cannot_be_confirmed_is_none(server, host, adapter):
    server.fail("getChatAdministrators")
    await server.command(server.group(), server.user("Mara", admin=True), "say", text="hi")
    assert not await (await host.next()).is_admin()


async def test_a_command_is_answered_in_its_topic(server, host, adapter):
    topic = server.topic(server.group())
    await server.command(topic, server.user("Mara"), "say", text="hi")
    await (await host.next()).respond(Reply(r"**Name:** \*a\_b\*"))
    answer = await server.next_message(topic)
    assert answer.text == "Name: *a_b*"
    assert answer.raw["entities"] == [{"type": "bold", "offset": 0, "length": 5}]
    assert answer.raw["link_preview_options"] == {"is_disabled": True}


async def test_an_update_in_hand_is_not_acknowledged(server, host):
    held = asyncio.Event()

    async def hang(_):
        held.set()
        await asyncio.Event().wait()

    host.before_receive = hang
    async with serving(server, host):
        await server.say(server.group(), server.user("Mara"), "keep me")
        await held.wait()
    host.before_receive = None
    async with serving(server, host):
        assert (await host.next()).text == "keep me"


async def test_stopping_acknowledges_what_was_handled_and_no_more(server, host, adapter):
    stopping = []

    async def stop(_):
        stopping.append(asyncio.create_task(adapter.stop_receiving()))
        await asyncio.sleep(0.01)

    host.before_receive = stop
    chat, mara = server.group(), server.user("Mara")
    await server.say(chat, mara, "one")
    await server.say(chat, mara, "two")
    await host.next()
    await stopping[0]
    assert [update["message"]["text"] for update in server.pending] == ["two"]


async def test_a_message_that_cannot_be_stored_is_tried_again_in_order(server, host, adapter):
    failures = [StorageError("disk full")] * 2

    async def fail(_):
        if failures:
            raise failures.pop()

    host.before_receive = fail
    chat, mara = server.group(), server.user("Mara")
    await server.say(chat, mara, "one")
    await server.say(chat, mara, "two")
    assert [(await host.next()).text for _ in range(2)] == ["one", "two"]


async def test_an_unreadable_update_is_skipped(server, host, adapter):
    await server.push(message={"text": "no chat, no id"})
    await server.say(server.group(), server.user("Mara"), "fine")
    assert (await host.next()).text == "fine"


async def test_polling_gets_past_outages_conflicts_and_a_webhook(server, host, caplog):
    server.webhook = True
    server.fail("getUpdates", status=502)
    server.fail("getUpdates", status=429, retry_after=0.01)
    server.fail("getUpdates", status=409, description="Conflict: terminated by other getUpdates")
    await server.say(server.group(), server.user("Mara"), "waiting")
    async with serving(server, host):
        assert (await host.next()).text == "waiting"
    assert "Another program" in caplog.text


async def test_a_revoked_token_ends_serving(server, host):
    server.fail("getUpdates", status=401)
    with pytest.raises(PlatformError, match="rejected TELEGRAM_TOKEN"):
        await adapter_for(server).serve(host)


async def test_privacy_mode_is_warned_of_once(server, host, caplog):
    server.privacy = True
    async with serving(server, host):
        (warning,) = caplog.messages
    assert "/setprivacy" in warning
    assert "/say" in warning


async def test_refused_formatting_is_sent_plain_and_still_pings_nobody(server, adapter):
    chat = server.group()
    server.fail_sends(status=400, description="Bad Request: can't parse entities")
    await adapter.send(place_of(chat), Outgoing("*waves* `@mara_x`", "1"))
    sent = await server.next_message(chat)
    assert sent.text == "waves @\u2060mara_x"
    assert "entities" not in sent.raw


async def test_a_message_follows_a_group_that_became_a_supergroup(server, host, adapter):
    old, new = server.group(), server.group()
    server.fail_sends(status=400, migrate_to_chat_id=new.id)
    sent = await adapter.send(place_of(old), Outgoing("Hello", "1"))
    assert (await server.next_message(new)).key == sent
    assert await host.next() == ("moved", old.key, new.key)
    await adapter.send(place_of(old), Outgoing("Again", "2"))
    assert (await server.next_message(new)).text == "Again"


async def test_a_move_is_told_before_what_follows_it(server, host, adapter):
    old = server.group()
    sent = await adapter.send(place_of(old), Outgoing("Hello", "1"))
    host.failures = 1
    new = await server.migrate(old)
    await server.change_status(old, "member", "left")
    await server.say(new, server.user("Mara"), "hi")
    assert [await host.next(), await host.next()] == [("moved", old.key, new.key)] * 2
    assert (await host.next()).place == place_of(new)
    assert host.memberships == [(new.key, True)]
    with pytest.raises(UndeliverableError):
        await adapter.edit(place_of(new), sent, Outgoing("Changed", "1"))


async def test_an_edit_never_runs_a_command(server, host, adapter):
    said = await server.say(server.group(), server.user("Mara"), None)
    for text in ("/character use", "/say@other_bot no", "/say@Emorag_bot better"):
        await server.edit(said, text)
    kind, line = await host.next()
    assert (kind, line.id, line.text) == ("edited", said.key, "better")


async def test_any_sign_of_a_group_is_membership_but_the_notice_of_removal(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    await server.change_status(server.dm(mara), "member", "kicked")
    await server.change_status(chat, "member", "administrator")
    await server.say(chat, mara, None)
    await server.say(chat, mara, "/roll@other_bot")
    await server.remove_bot(chat)
    await server.say(chat, mara, None, left_chat_member=BOT)
    await server.say(server.dm(mara), mara, "last")
    await host.next()
    assert host.memberships == [(chat.key, present) for present in (True, True, True, False)]


@pytest.mark.parametrize("slow", [False, True])
async def test_the_spinner_clears_without_an_answer(server, host, adapter, monkeypatch, slow):
    monkeypatch.setattr(press, "PATIENCE_SECONDS", 0.01 if slow else 60)
    topic = server.topic(server.group())
    await adapter.send(place_of(topic), Outgoing("Hi", "1", buttons=(Button("Go", "go", "1"),)))
    await server.press(topic, server.user("Mara"), await server.next_message(topic), "Go")
    assert (await host.next()).place == place_of(topic)
    if not slow:
        host.running[0].set_result(None)
    await eventually(lambda: not server.spinning)
    assert len(server.sent(topic)) == 1


async def test_an_alert_is_plain_and_short(server, host, adapter):
    chat = server.group()
    await adapter.send(place_of(chat), Outgoing("Hi", "1", buttons=(Button("Go", "go", "1"),)))
    await server.press(chat, server.user("Mara"), await server.next_message(chat), "Go")
    await (await host.next()).respond(Reply("**No** " + "😀" * 200))
    assert (await server.next_message(chat)).text == "No " + "😀" * 98 + "…"


async def test_an_edit_waits_out_a_flood_limit_and_reaches_a_caption(server, adapter):
    chat = server.group()
    sent = await adapter.send(place_of(chat), Outgoing("Hi", "1", files=(File("a.png", b"x"),)))
    server.fail("editMessageText", status=429, retry_after=0.01)
    await adapter.edit(place_of(chat), sent, Outgoing("Look", "1"))
    assert [message.text for message in server.current(chat)] == ["Look"]


async def test_an_anonymous_sender_has_no_private_place(server, adapter):
    with pytest.raises(UndeliverableError):
        await adapter.private_place(Person(server.group().key, "Anonymous"))
