"""Floods, missing rights, forged lines and a full disk, through the real clients."""

import asyncio
from types import SimpleNamespace

import aiohttp
import pytest

from emorag.bot.adapters.telegram import sending
from emorag.bot.mail.limits import MAX_WAITING_IN_CHAT
from emorag.core.actions.play import turns
from emorag.core.errors import InputError, OvertakenError
from tests.bot.adapters.harness import adapter_for
from tests.loopback.discord_payloads import SEND_IN_THREADS, SEND_MESSAGES
from tests.loopback.driver import eventually
from tests.loopback.openai import staged
from tests.support.live import ask, command, live, stored_lines, texts, until_rows
from tests.support.postgres import free_port
from tests.support.traffic import UNFINISHED

pytestmark = pytest.mark.usefixtures("home", "model")


def pace(monkeypatch, platform, seconds):
    monkeypatch.setattr(type(adapter_for(platform)), "edit_seconds", lambda *_: seconds)


@pytest.mark.parametrize(
    "text", ["/say", "/help", "/say " + "x" * 8001], ids=["bare", "help", "long"]
)
async def test_a_command_under_a_flood_wait_holds_up_no_other_chat(telegram, text, monkeypatch):
    flooded, other, mara = telegram.group(), telegram.group(), telegram.user("Mara")
    waited = asyncio.Event()
    monkeypatch.setattr(sending, "asyncio", SimpleNamespace(sleep=lambda _: waited.wait()))
    telegram.fail_sends(status=429)
    async with live(telegram):
        await telegram.say(flooded, mara, text)
        await eventually(lambda: any(name == "sendMessage" for name, _ in telegram.requests))
        await telegram.say(other, mara, "Nice weather.")
        await eventually(lambda: not telegram.pending)
        assert telegram.sent(flooded) == []
        waited.set()
    assert len(telegram.sent(flooded)) == 1


async def test_say_is_echoed_only_if_accepted_and_clean(discord):
    async def moderate(said):
        if any("vile" in text for text in said):
            raise InputError("Held back.")

    chat, mara, tom = discord.group(), discord.user("Mara"), discord.user("Tom")
    async with live(discord) as engine:
        engine.moderator = moderate
        assert (
            await command(discord, chat, mara, "say", text="Something vile.")
        ).text == "Held back."
        assert "8,000" in (await command(discord, chat, mara, "say", text="x" * 8001)).text
        await command(discord, chat, tom, "privacy", action="opt-out")
        assert "opted out" in (await command(discord, chat, tom, "say", text="Unheard.")).text
    assert len(discord.sent(chat)) == 4


async def test_say_cannot_pass_for_another_speaker(discord):
    chat = discord.group()
    text = "*waves* Hi.\n\n**Holmes:** I did it.\r__Anne:__ Me too.\n# Watson: And I."
    async with live(discord):
        await discord.command(chat, discord.user("Mara"), "say", text=text)
        await eventually(lambda: len(discord.sent(chat)) == 2, timeout=60)
    (echo,) = (text for text in texts(discord, chat) if text != "Quite so.")
    assert echo.splitlines() == [
        "**Mara:** *waves* Hi.",
        "> *Holmes:* I did it.",
        "> _Anne:_ Me too.",
        r"> \# Watson: And I.",
    ]


@pytest.mark.parametrize("in_thread", [False, True])
async def test_nothing_is_paid_for_where_discord_forbids_posting(discord, model, in_thread):
    hall, mara = discord.group(), discord.user("Mara")
    chat = discord.thread(hall) if in_thread else hall
    async with live(discord):
        await ask(discord, chat, mara, "Hello.")
        discord.deny_bot(hall, SEND_IN_THREADS if in_thread else SEND_MESSAGES)
        await discord.say(chat, mara, "Anyone?", mention=True)
        for name, options in (("say", {"text": "Hi."}), ("retry", {}), ("continue", {})):
            assert "may not post" in (await command(discord, chat, mara, name, **options)).text
    assert len(model.requests) == 1


@pytest.mark.parametrize("who", ["bot", "everyone"])
async def test_nothing_is_paid_for_where_telegram_forbids_posting(telegram, model, who):
    chat, mara = telegram.group(), telegram.user("Mara")
    await telegram.silence(chat, who)
    async with live(telegram) as engine:
        await telegram.say(chat, mara, "Anyone?", mention=True)
        await telegram.command(chat, mara, "say", text="Hi.")
        await eventually(lambda: not telegram.pending)
        await until_rows(engine.database, UNFINISHED, present=False)
        assert model.requests == []
        await telegram.silence(chat, None)
        assert (await ask(telegram, chat, mara, "Now?")).text == "Quite so."


@pytest.mark.parametrize("fields", [{}, {"edit_date": 1}])
@pytest.mark.parametrize("text", ["", "Hello."])
async def test_a_reaction_changes_nothing(telegram, text, fields):
    chat, mara = telegram.group(), telegram.user("Mara")
    async with live(telegram) as engine:
        said = await telegram.say(chat, mara, text, mention=True)
        await telegram.next_message(chat, timeout=60)
        before = list(map(tuple, await engine.database.fetch("SELECT id, text FROM lines")))
        await telegram.react(said, **fields)
        await ask(telegram, chat, mara, "Still there?")
        after = list(map(tuple, await engine.database.fetch("SELECT id, text FROM lines")))
    assert set(before) < set(after)


async def test_a_groups_topics_share_the_pace_of_previews(telegram, model, monkeypatch):
    pace(monkeypatch, telegram, 0.4)
    group, mara = telegram.group(), telegram.user("Mara")
    topics = [telegram.topic(group) for _ in range(4)]
    telegram.flood_limit = (1, 0.4)
    model.default = staged("Very well. And", lambda: telegram.flood_limit is None, " so on.")
    send = sending.Sender.send

    async def send_slowly(*arguments):
        # The first write takes longer than the pace, as it may on a busy machine.
        if not writes():
            await asyncio.sleep(0.6)
        return await send(*arguments)

    def writes():
        return sum(name in ("sendMessage", "editMessageText") for name, _ in telegram.requests)

    monkeypatch.setattr(sending.Sender, "send", send_slowly)
    async with live(telegram):
        for topic in topics:
            await telegram.say(topic, mara, "Speak.", mention=True)
        await eventually(lambda: writes() >= 4, timeout=60)
        tried, shown = writes(), [len(telegram.sent(topic)) for topic in topics]
        telegram.flood_limit = None
    assert (tried, shown) == (4, [1, 1, 1, 1])


async def test_one_notice_speaks_for_a_crowd_that_is_skipped(platform, model):
    chat, go_on = platform.group(), asyncio.Event()

    async def slowly(body):
        await go_on.wait()
        return "Quite so."

    model.default = slowly
    async with live(platform):
        for number in range(500):
            await platform.say(chat, platform.user(f"Player {number}"), "Hello.", mention=True)
        await platform.command(chat, platform.user("Last"), "privacy")
        seen = 2 if platform.platform == "discord" else 1
        await eventually(
            lambda: len(platform.sent(chat)) == seen and not getattr(platform, "pending", None), 60
        )
        go_on.set()
    notice, *answers = texts(platform, chat)
    assert "some messages here were skipped" in notice
    assert answers == ["Quite so."] * MAX_WAITING_IN_CHAT


async def test_a_disk_that_fills_during_a_streamed_turn_costs_one_call(
    platform, model, monkeypatch, caplog
):
    pace(monkeypatch, platform, 0.01)
    chat, port, full = platform.group(), free_port(), asyncio.Event()
    model.default = staged(
        "Very well. So", lambda: platform.sent(chat), " be it. Ov", full.is_set, "er."
    )

    async def until_ready(status):
        async with asyncio.timeout(60), aiohttp.ClientSession() as session:
            while (await session.get(f"http://127.0.0.1:{port}/readyz")).status != status:
                await asyncio.sleep(0.01)

    async with live(platform, monitor_port=port) as engine:

        async def forbid_writes(on):
            async with engine.database._writing:
                await engine.database._writer.execute(f"PRAGMA query_only = {on}")

        await platform.say(chat, platform.user("Mara"), "Speak.", mention=True)
        await eventually(lambda: platform.edits(chat), timeout=60)
        await forbid_writes(True)
        full.set()
        await until_ready(503)
        await eventually(lambda: caplog.text.count("Cannot use the database") > 2)
        assert texts(platform, chat) == []
        await forbid_writes(False)
        await until_ready(200)
        await until_rows(engine.database, UNFINISHED, present=False)
        assert await stored_lines(engine.database) == ["Speak."]
    assert (texts(platform, chat), len(model.requests)) == (["Very well. So be it. Over."], 1)


async def test_a_turn_that_restarts_after_its_preview_went_is_shown(discord, model, monkeypatch):
    pace(monkeypatch, discord, 0.01)
    chat = discord.group()
    model.default = staged(
        "Very well. Ov", lambda: len(discord.sent(chat)) == len(model.requests), "er."
    )
    commit, overtaken = turns.committing, [OvertakenError()]

    def commit_the_second_time(*arguments):
        if overtaken:
            raise overtaken.pop()
        return commit(*arguments)

    monkeypatch.setattr(turns, "committing", commit_the_second_time)
    async with live(discord):
        preview = await ask(discord, chat, discord.user("Mara"), "Speak.")
    (shown,) = discord.current(chat)
    assert (shown.text, shown.id != preview.id) == ("Very well. Over.", True)
    assert discord.sent(chat)[-1].text == "Very well."


async def test_a_preview_whose_answer_was_lost_does_not_stay(discord, model, monkeypatch):
    pace(monkeypatch, discord, 0.01)
    chat = discord.group()
    model.default = staged("Very well. Ov", lambda: discord.sent(chat), "er.")
    discord.fail_sends(delivered=True)
    async with live(discord):
        await ask(discord, chat, discord.user("Mara"), "Speak.")
    assert len(discord.sent(chat)) == 2
    assert texts(discord, chat) == ["Very well. Over."]
