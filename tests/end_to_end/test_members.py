"""Who is a member, as the real client libraries learn it from the platforms."""

import pytest

from emorag.core.places import hosts
from tests.loopback.discord_payloads import SEND_MESSAGES, VIEW_CHANNEL
from tests.support.live import ask, command, live, until_rows

REPLY, WRITER = "Quite so.", VIEW_CHANNEL | SEND_MESSAGES


@pytest.fixture(autouse=True)
def always_asking(monkeypatch):
    monkeypatch.setattr(hosts, "TRUSTED_SECONDS", 0)
    monkeypatch.setattr(hosts, "REFUSED_SECONDS", 0)


async def opened(platform, owner):
    chat = platform.group(**({"everyone": WRITER} if platform.platform == "discord" else {}))
    assert "/private open" in (await command(platform, chat, owner, "allow")).text
    assert "is open" in (await command(platform, chat, owner, "private", action="open")).text
    return chat


async def in_private(platform, person):
    return (await ask(platform, platform.dm(person), person, "Good evening.")).text


async def test_private_play_ends_when_the_member_or_the_bot_leaves(home, model, platform, telegram):
    telegram.is_admin = True
    owner, mara, noor, stranger = map(platform.user, ("Olga", "Mara", "Noor", "Sten"))
    async with live(platform, allow="", owners=owner.key) as engine:
        assert "not open to you" in await in_private(platform, mara)
        chat = await opened(platform, owner)
        platform.leave(chat, stranger)
        assert [await in_private(platform, each) for each in (mara, noor)] == [REPLY, REPLY]
        assert "not open to you" in await in_private(platform, stranger)
        platform.leave(chat, mara)
        assert "has ended" in await in_private(platform, mara)
        await platform.remove_bot(chat)
        await until_rows(engine.database, "SELECT 1 FROM departures")
        assert "has ended" in await in_private(platform, noor)


async def test_where_telegram_will_not_say_a_days_sighting_counts(home, model, telegram):
    owner, mara = telegram.user("Olga"), telegram.user("Mara")
    async with live(telegram, allow="", owners=owner.key) as engine:
        chat = await opened(telegram, owner)
        assert "not open to you" in await in_private(telegram, mara)
        await ask(telegram, chat, mara, "Here I am.")
        assert await in_private(telegram, mara) == REPLY
        async with engine.database.transaction() as tx:
            await tx.execute("UPDATE lines SET said_at = said_at - 86401")
        assert "has ended" in await in_private(telegram, mara)


@pytest.mark.parametrize("loaded", [True, False], ids=["loaded", "another shard's"])
async def test_a_member_who_may_not_write_there_does_not_count(home, model, discord, loaded):
    owner, mara, muted = map(discord.user, ("Olga", "Mara", "Noor"))
    async with live(discord, allow="", owners=owner.key) as engine:
        chat = await opened(discord, owner)
        discord.overwrite(chat, muted, deny=SEND_MESSAGES)
        # The answer shows that the bot has heard of the change, which was sent before it.
        await command(discord, chat, mara, "private")
        if not loaded:
            for client in engine.hosts.platforms["discord"]._clients.values():
                client.get_guild = lambda _: None
        assert await in_private(discord, mara) == REPLY
        assert "not open to you" in await in_private(discord, muted)
