import asyncio
import sqlite3
from contextlib import closing

import pytest

from emorag.bot.app import open_database
from emorag.bot.settings import Settings
from tests.loopback.driver import eventually
from tests.loopback.openai import failure
from tests.support.kills import survive_kills
from tests.support.live import ask, command, live, until_rows
from tests.support.traffic import UNFINISHED, start_bot, stop_bot


async def test_kills_under_load_lose_and_double_nothing(home):
    accounts, health = await survive_kills(home, kills=4, seed=1)
    for account in accounts.values():
        assert account.accepted > 10
        assert (account.lost, account.doubled_memories, account.out_of_order) == (0, 0, 0)
    assert (accounts["discord"].doubled_sends, accounts["discord"].stray_previews) == (0, 0)
    assert health == "ok"


@pytest.mark.parametrize("kind", ["plain", "webhook", "preview", "webhook preview", "apology"])
async def test_a_kill_between_send_and_note_doubles_nothing_on_discord(
    home, model, platforms, kind
):
    discord, reply = platforms[0], f"Yes. H{'m' * 70}."
    chat, mara = discord.group(), discord.user("Mara", admin=True)
    model.default = failure(401) if kind == "apology" else reply
    env, pace = {**discord.env, "EMORAG_ALLOW": "*"}, 0.01 if "preview" in kind else 600
    bot = start_bot(env, pace)
    try:
        await discord.ready(timeout=300)
        if "webhook" in kind:
            await command(discord, chat, mara, "channel", setting="voice", value="own")
        async with open_database(Settings()) as database:
            # The same words from an earlier turn must not be taken for the lost message.
            await ask(discord, chat, mara, "One.")
            await until_rows(database, UNFINISHED, present=False)
            model.chunk_seconds = 0.03
            discord.on_post = lambda _: bot.kill()
            await discord.say(chat, mara, "Two.", mention=True)
            await asyncio.to_thread(bot.join, 60)
            assert await database.fetch("SELECT 1 FROM outbox")
            discord.on_post = None
            discord.forget_nonces()
            bot = start_bot(env, pace)
            await until_rows(database, UNFINISHED, present=False)
    finally:
        await stop_bot(bot)
    first, second = discord.current(chat)
    assert first.text == second.text
    assert (first.text == reply) is (kind != "apology")
    assert bool(second.speaker) is ("webhook" in kind)


async def test_a_kill_while_the_note_waits_for_the_write_lock_doubles_nothing_on_telegram(
    home, model, platforms
):
    telegram = platforms[1]
    chat, env = telegram.group(), {**telegram.env, "EMORAG_ALLOW": "*"}
    with closing(sqlite3.connect(home / "emorag.db", timeout=60, isolation_level=None)) as writer:
        telegram.on_post = lambda _: writer.execute("BEGIN IMMEDIATE")
        bot = start_bot(env)
        try:
            sent = await ask(telegram, chat, telegram.user("Mara"), "Hello.")
            await eventually(lambda: sent.key.encode() in (home / "receipts").read_bytes())
        finally:
            await stop_bot(bot, kill=True)
    telegram.on_post = None
    async with live(telegram) as engine:
        await until_rows(engine.database, UNFINISHED, present=False)
        assert await engine.database.fetch("SELECT 1 FROM deliveries")
    assert telegram.sent(chat) == [sent]
    assert not any((home / "receipts").read_bytes())


async def test_sigterm_lets_turns_finish_through_a_gateway_resume(home, model, platforms):
    async def slow(body):
        await asyncio.sleep(1)
        return "At last."

    model.default = slow
    discord, telegram = platforms
    chats = [(platform, platform.group()) for platform in platforms]
    bot = start_bot({**discord.env, **telegram.env, "EMORAG_ALLOW": "*"})
    try:
        for platform in platforms:
            await platform.ready(timeout=300)
        await discord.drop_connection()
        await discord.say(chats[0][1], discord.user("Mara"), "Hello.", mention=True)
        await eventually(lambda: model.requests, timeout=60)
        await telegram.say(chats[1][1], telegram.user("Mara"), "Hello.", mention=True)
        await eventually(lambda: len(model.requests) == 2, timeout=60)
    finally:
        await stop_bot(bot)
    assert bot.exitcode == 0
    assert [[m.text for m in platform.current(chat)] for platform, chat in chats] == [
        ["At last."]
    ] * 2
