"""Discord messages that were sent, edited or deleted while the bot was not listening."""

import asyncio

import pytest

from emorag.bot.adapters.discord import catch_up, history
from emorag.bot.app import open_engine
from emorag.bot.settings import Settings
from emorag.core.storage import meta
from emorag.core.storage.story import lines
from tests.loopback.discord_payloads import READ_HISTORY
from tests.loopback.driver import eventually
from tests.support.live import ask, live, stored_lines, texts, until_played, until_rows

pytestmark = pytest.mark.usefixtures("home", "model")
BOOKMARK = "heard discord shard 0 of 1"


async def rewind(engine):
    """As after a crash that left the bookmark far behind."""
    async with engine.database.transaction() as tx:
        await meta.put(tx, BOOKMARK, "1")


async def test_missed_messages_are_answered_once_and_in_order(dialect, discord, model):
    hall, mara = discord.group(), discord.user("Mara")
    chats = (hall, discord.thread(hall), discord.dm(mara))
    discord.nicknames[mara.id] = "Captain"
    await discord.say(hall, mara, "Before the first start.", mention=True, ago=1)
    async with live(discord):
        await ask(discord, chats[2], mara, "Hello.")
    for chat in chats:
        for text in ("One.", "Two."):
            await discord.say(chat, mara, text, mention=not chat.private)
    await discord.say(hall, mara, "Not for the bot.")
    for live_text in ("Three.", "Four."):
        async with live(discord) as engine:
            for chat in chats:
                await discord.say(chat, mara, live_text, mention=not chat.private)
                said = f"conversation = '{chat.key}' AND text = '{live_text}'"
                await until_rows(engine.database, f"SELECT 1 FROM lines WHERE {said}")
            rows = await engine.database.fetch("SELECT * FROM lines ORDER BY id")
    for chat in chats:
        story = [r for r in rows if r["conversation"] == chat.key and not r["character_key"]]
        assert [r["text"] for r in story] == ["Hello."] * chat.private + [
            "One.",
            "Two.",
            "Three.",
            "Four.",
        ]
        assert len(texts(discord, chat)) == len(story)
        assert story[1]["speaker"] == ("Mara" if chat.private else "Captain")
        assert story[1]["scope"].startswith("private:" if chat.private else "community:")


async def test_a_message_sent_while_draining_is_answered_after_the_restart(discord, model):
    chat, mara = discord.group(), discord.user("Mara")
    stopping = asyncio.Event()

    async def last_words(body):
        await stopping.wait()
        # The bookmark is written once the bot has stopped receiving.
        await until_rows(engine.database, f"SELECT 1 FROM meta WHERE value = '{first.id}'")
        await discord.say(chat, mara, "Wait!", mention=True)
        return "Goodbye."

    model.script.append(last_words)
    async with live(discord) as engine:
        first = await discord.say(chat, mara, "Hello.", mention=True)
        await eventually(lambda: model.requests, timeout=60)
        stopping.set()
    assert texts(discord, chat) == ["Goodbye."]
    async with live(discord):
        await eventually(lambda: texts(discord, chat) == ["Goodbye.", "Quite so."], timeout=60)


async def test_reading_again_repeats_no_answer_or_refusal_and_keeps_to_the_window(discord):
    mara, stranger = discord.user("Mara"), discord.user("Tom")
    chat = discord.dm(mara)
    hall = discord.group()
    async with live(discord, allow=mara.key) as engine:
        await ask(discord, chat, mara, "Hello.")
        assert "private" in (await ask(discord, hall, stranger, "Let me in.")).text
    discord.forget_nonces()
    await discord.say(chat, mara, "Too old.", ago=history.WINDOW.total_seconds() + 60)
    await discord.say(hall, mara, "Before the invitation.", mention=True, ago=3600)
    async with open_engine(Settings()) as engine:
        await rewind(engine)
    async with live(discord, allow=mara.key) as engine:
        for each in (chat, hall):
            await ask(discord, each, mara, "Again.")
        assert await stored_lines(engine.database) == ["Hello.", "Again.", "Again."]
    assert [len(texts(discord, each)) for each in (chat, hall)] == [2, 2]


async def test_a_message_is_found_behind_pages_of_talk(discord):
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord):
        pass
    await discord.say(chat, mara, "Hello.", mention=True)
    for _ in range(210):
        await discord.say(chat, mara, "Chatter.")
    async with live(discord):
        assert (await discord.next_message(chat, timeout=60)).text == "Quite so."


async def test_a_session_that_cannot_be_resumed_is_caught_up_too(discord, monkeypatch):
    monkeypatch.setattr(catch_up, "SAVE_SECONDS", 0.01)
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord) as engine:
        answer = await ask(discord, chat, mara, "One.")
        await until_rows(engine.database, f"SELECT 1 FROM meta WHERE value = '{answer.id}'")
        await discord.end_session()
        await ask(discord, chat, mara, "Two.")
        assert await stored_lines(engine.database) == ["One.", "Two."]
    assert len(discord.intents) == 2


@pytest.mark.parametrize("obstacle", ["permission", 403, 503])
async def test_the_bot_works_where_history_cannot_be_read(discord, obstacle):
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord):
        pass
    if obstacle == "permission":
        discord.deny_bot(chat, READ_HISTORY)
    else:
        discord.fail("history", count=10, status=obstacle)
    await discord.say(chat, mara, "Missed.", mention=True)
    async with live(discord) as engine:
        assert (await ask(discord, chat, mara, "Hello.")).text == "Quite so."
        assert await stored_lines(engine.database) == ["Hello."]


async def test_edits_and_deletions_are_caught_up_before_any_answer(dialect, discord, model):
    mara, noor = discord.user("Mara"), discord.user("Noor")
    hall, quiet, direct = discord.group(), discord.group(), discord.dm(mara)
    said = {}
    async with live(discord):
        for chat in (hall, quiet, direct):
            for text in ("Three legs.", "A secret.", "Kept."):
                said[chat, text] = await discord.say(chat, mara, text, mention=not chat.private)
                said[chat] = await discord.next_message(chat, timeout=60)
        await discord.command(hall, mara, "say", text="No message shows this.")
        await eventually(lambda: len(model.requests) == 10, timeout=60)
    for chat in (hall, quiet, direct):
        await discord.edit(said[chat, "Three legs."], "Four legs.")
        await discord.delete(said[chat, "A secret."])
    await discord.delete(said[quiet])
    for _ in range(110):
        await discord.say(hall, noor, "Chatter.")
    await discord.say(hall, mara, "Well?", mention=True)

    async with live(discord) as engine:
        await until_played(engine.database, "Well?")
        assert "Four legs." in model.prompt()
        assert "Three legs." not in model.prompt() and "A secret." not in model.prompt()
        changed = "SELECT 1 FROM lines WHERE text IN ('Three legs.', 'A secret.') UNION ALL"
        changed += f" SELECT 1 FROM deliveries WHERE message_id = '{said[quiet].key}'"
        await until_rows(engine.database, changed, present=False)
        assert await stored_lines(engine.database) == [
            *["Four legs.", "Kept."] * 3,
            "No message shows this.",
            "Well?",
        ]


@pytest.mark.parametrize("obstacle", ["permission", "failed", "refused", "no channel", "too long"])
async def test_what_cannot_be_read_is_not_taken_for_deleted(discord, monkeypatch, obstacle):
    chat, mara, noor = discord.group(), discord.user("Mara"), discord.user("Noor")
    async with live(discord):
        await ask(discord, chat, mara, "Kept.")
    if obstacle == "permission":
        discord.deny_bot(chat, READ_HISTORY)
    elif obstacle == "failed":
        discord.fail("history", status=503)
    elif obstacle == "too long":
        monkeypatch.setattr(history, "MOST_MESSAGES", 100)
        for _ in range(101):
            await discord.say(chat, noor, "Chatter.")
    else:
        # An empty history is what Discord gives a bot that may not read it.
        discord.history_is_empty = True
        discord.fail("fetch", status=403 if obstacle == "refused" else 404, code=10003)
    async with live(discord) as engine:
        await discord.say(chat, mara, "Hello.", mention=True)
        await until_played(engine.database, "Hello.")
        assert await stored_lines(engine.database) == ["Kept.", "Hello."]


async def test_an_edit_that_was_heard_does_not_undo_a_later_correction(discord):
    chat = discord.dm(mara := discord.user("Mara"))
    async with live(discord) as engine:
        sent = await discord.say(chat, mara, "Two legs.")
        await discord.next_message(chat, timeout=60)
        await discord.edit(sent, "Three legs.")
        await until_played(engine.database, "Three legs.")
        line = await lines.shown_by(engine.database, sent.key)
        async with engine.database.transaction() as tx:
            await lines.rewrite(tx, {line.id: "Four legs."})
    async with live(discord) as engine:
        await ask(discord, chat, mara, "Well?")
        assert await stored_lines(engine.database) == ["Four legs.", "Well?"]
