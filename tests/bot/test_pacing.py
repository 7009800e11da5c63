import asyncio
import os
import time
from types import SimpleNamespace

import pytest

from emorag.bot import pacing
from emorag.bot.settings import Settings
from tests.support.cli import running, until_logged

DAY = 86400


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.time())

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(pacing, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr(
        pacing, "asyncio", SimpleNamespace(sleep=sleep, to_thread=asyncio.to_thread)
    )
    return clock


@pytest.mark.parametrize("shards", [1, 8])
async def test_a_day_of_crashes_stays_under_discords_limit(tmp_path, clock, shards):
    settings, began, log_ins = Settings(home=tmp_path, discord_shard_count=shards), clock.now, 0
    while clock.now < began + DAY:
        await pacing.wait_for_a_log_in(settings)
        log_ins += 2 * shards
        clock.now += 11
    assert 500 < log_ins < 1000


async def test_ordinary_restarts_never_wait(tmp_path, clock):
    began = clock.now
    for _ in range(90):
        await pacing.wait_for_a_log_in(Settings(home=tmp_path))
    assert clock.now == began


async def test_a_clock_that_was_put_back_costs_one_pause_at_most(tmp_path, clock):
    await pacing.wait_for_a_log_in(Settings(home=tmp_path))
    began = clock.now = clock.now - 30 * DAY
    await pacing.wait_for_a_log_in(Settings(home=tmp_path))
    assert clock.now == began + pacing.SECONDS_A_SHARD


async def test_telegram_is_served_while_discord_waits(home, model, platforms):
    discord, telegram = platforms
    (home / "discord-log-ins-0").touch()
    os.utime(home / "discord-log-ins-0", (time.time() + DAY,) * 2)
    async with running(telegram, **discord.env) as bot:
        await until_logged(bot, "before it connects to Discord")
        bot.terminate()
        assert await bot.wait() == 0
    assert discord.requests == []
