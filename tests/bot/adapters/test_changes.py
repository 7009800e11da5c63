"""Speakers, buttons, edits and deletions, alike on both platforms."""

from dataclasses import replace

import pytest

from emorag.bot.mail.adapter import UndeliverableError
from emorag.bot.mail.messages import Button, Outgoing, Reply, Speaker
from emorag.core.places.place import Person
from tests.bot.adapters.harness import place_of, serving
from tests.loopback.discord import DiscordLoopback
from tests.loopback.driver import eventually
from tests.loopback.telegram import TelegramLoopback

ADA = Speaker("ada", "Ada")
RETRY = (Button("Retry", "retry", "7:x"),)


@pytest.fixture(params=[DiscordLoopback, TelegramLoopback])
async def server(request):
    async with request.param() as server:
        yield server


async def test_a_speaker_in_a_dm_gets_an_escaped_label(server, adapter):
    mara = server.user("Mara")
    place = await adapter.private_place(Person(mara.key, mara.name))
    assert place == place_of(server.dm(mara))
    await adapter.send(place, Outgoing("*waves*", "1", speaker=Speaker("a", "*A_")))
    expected = {"discord": r"**\*A\_:** *waves*", "telegram": "*A_: waves"}[server.platform]
    assert (await server.next_message(server.dm(mara))).text == expected


@pytest.mark.parametrize("name", ["*" * 64, "😀" * 64])
@pytest.mark.parametrize("text", ["x" * 5000, "*a* " * 200])
async def test_every_part_has_room_for_a_label(server, adapter, name, text):
    chat, parts = server.dm(server.user("Mara")), adapter.split(text)
    for number, part in enumerate(parts):
        await adapter.send(place_of(chat), Outgoing(part, str(number), speaker=Speaker("a", name)))
    assert sum(endpoint == server.send_endpoint for endpoint, _ in server.requests) == len(parts)


@pytest.mark.parametrize("speaker", [None, ADA])
async def test_messages_can_be_edited_and_deleted_after_a_restart(server, host, speaker):
    chat, message = server.group(), Outgoing("One", "1", speaker=speaker, buttons=RETRY)
    place, changed = place_of(chat), replace(message, text="Two @everyone", buttons=())
    async with serving(server, host) as adapter:
        sent = await adapter.send(place, message)
    async with serving(server, host) as adapter:
        await adapter.edit(place, sent, changed)
        await adapter.edit(place, sent, changed)
        (now,) = server.current(chat)
        assert ("Two" in now.text, now.buttons, len(server.edits(chat))) == (True, (), 2)
        if server.platform == "discord":
            assert now.raw["allowed_mentions"] == {"parse": []}
        else:
            assert "@everyone" not in now.text
        await adapter.delete(place, sent)
        await adapter.delete(place, sent)
        assert server.current(chat) == []
        with pytest.raises(UndeliverableError):
            await adapter.edit(place, sent, changed)


async def test_a_button_works_after_a_restart(server, host, short_pauses):
    chat = server.group()
    async with serving(server, host) as adapter:
        await adapter.send(place_of(chat), Outgoing("Hi", "1", speaker=ADA, buttons=RETRY))
    message = await server.next_message(chat)
    host.failures = 1
    async with serving(server, host):
        await server.press(chat, server.user("Mara", admin=True), message, "Retry")
        await server.press(chat, server.user("Tom"), message, "Retry")
        first, second = await host.next(), await host.next()
        assert (first.name, first.arguments, first.pressed) == ("retry", "7:x", True)
        assert (first.place, first.id != second.id) == (place_of(chat), True)
        await first.respond(Reply("Not yours."))
        assert [await first.is_admin(), await second.is_admin()] == [True, False]
    answer = await server.next_message(chat)
    assert (answer.text, answer.ephemeral) == ("Not yours.", True)
    assert server.current(chat) == [message]


async def test_malformed_buttons_are_neither_sent_nor_obeyed(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    too_long = Button("Long", "retry", "x" * 100)
    await adapter.send(place_of(chat), Outgoing("Hi", "1", buttons=(*RETRY, too_long)))
    message = await server.next_message(chat)
    assert message.buttons == ("Retry",)
    for data in ("retry", ":1", "re try:1", "retry:1\n2", "retry:good"):
        await server.press(chat, mara, replace(message, actions={"Retry": data}), "Retry")
    assert (await host.next()).arguments == "good"


async def test_an_edit_follows_its_message_and_survives_a_storage_failure(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    said = await server.say(chat, mara, "one")
    line = await host.next()
    host.failures = 2
    await server.edit(said, "two")
    await server.say(chat, mara, "three")
    assert await host.next() == ("edited", replace(line, text="two"))
    assert (await host.next()).text == "three"


async def test_removal_is_told_and_ends_sending(server, host, adapter):
    chat = server.group()
    await server.remove_bot(chat)
    await eventually(lambda: (chat.community, False) in host.memberships)
    with pytest.raises(UndeliverableError):
        await adapter.send(place_of(chat), Outgoing("Hi", "1", speaker=ADA))


async def test_edits_are_slower_in_telegram_groups(server, adapter):
    chats = (server.dm(server.user("Mara")), server.group())
    expected = {"discord": [1.5, 1.5], "telegram": [1.5, 4]}[server.platform]
    assert [adapter.edit_seconds(place_of(chat)) for chat in chats] == expected
