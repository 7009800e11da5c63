import asyncio

from tests.loopback.driver import eventually
from tests.support.kills import survive_kills
from tests.support.traffic import start_bot, stop_bot


async def test_kills_under_load_lose_and_double_nothing(home):
    account, health = await survive_kills(home, kills=4, seed=1)
    assert account.accepted > 20
    assert (account.lost, account.doubled_memories, account.out_of_order) == (0, 0, 0)
    assert health == "ok"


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
