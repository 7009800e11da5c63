import sqlite3
from contextlib import closing

from emorag.core.chronicle.timing import WATCH
from tests.loopback.driver import eventually
from tests.support.cli import running
from tests.support.interviews import ScriptedInterview


def query(home, sql):
    with closing(sqlite3.connect(home / "emorag.db")) as database, database:
        return database.execute(sql).fetchall()


def pictures(platform, chat):
    return [message for message in platform.sent(chat) if message.files]


def saying(words, platform, chat):
    return [message for message in platform.sent(chat) if words in message.text]


async def play(chats, turns):
    for platform, chat in chats:
        mara = platform.user("Mara")
        for turn in range(turns):
            await platform.say(chat, mara, f"I have lit lamp number {turn}.", mention=True)
            await platform.next_message(chat, timeout=60)


async def test_a_report_is_announced_arrives_once_and_is_then_skipped(home, model, platforms):
    model.default = interview = ScriptedInterview()
    env = {
        "EMORAG_ALLOW": "*",
        "EMORAG_QUESTIONNAIRES": "bfi-short,mbti-short",
        "EMORAG_USER_RATE_LIMIT": "0",
        "EMORAG_PAUSE_SECONDS": "0",
    }
    chats = [(platform, platform.group()) for platform in platforms]
    async with running(*platforms, **env):
        await play(chats, 10)
    assert not any(saying("/schedule off", *chat) for chat in chats)
    bank = query(home, "SELECT * FROM memories")
    query(home, "UPDATE schedules SET due_at = due_at - 30 * 86400")

    async with running(*platforms, **env):
        for platform, chat in chats:
            assert "model calls" in (await platform.next_message(chat, timeout=60)).text
    assert query(home, "SELECT * FROM reports") == []
    query(home, "UPDATE schedules SET due_at = due_at - 86400")

    async with running(*platforms, **env) as bot:
        await eventually(lambda: len(interview.prompts) > 20, timeout=120)
        bot.kill()
    query(home, "UPDATE jobs SET due_at = 0")  # Saves waiting for the leases to run out.
    async with running(*platforms, **env):
        await eventually(lambda: all(pictures(*chat) for chat in chats), timeout=300)
        assert query(home, "SELECT * FROM memories") == bank
        for platform, chat in chats:
            await platform.say(chat, platform.user("Noor"), "Good night.", mention=True)
        await eventually(lambda: len(query(home, "SELECT id FROM memories")) == len(bank) + 2, 60)
    query(home, "UPDATE schedules SET due_at = due_at - 30 * 86400")
    async with running(*platforms, **env):
        await eventually(lambda: all(saying("(1 new memory)", *chat) for chat in chats), 60)

    for platform, chat in chats:
        (posted,) = pictures(platform, chat)
        assert posted.files["personality.png"].startswith(b"\x89PNG")
        assert len(saying("/schedule off", platform, chat)) == 1
        assert len(saying("(1 new memory)", platform, chat)) == 1
    assert query(home, "SELECT COUNT(*) FROM reports") == [(2,)]
    assert query(home, f"SELECT * FROM jobs WHERE kind <> '{WATCH}'") == []
