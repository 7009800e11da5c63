"""Players who post through PluralKit or Tupperbox."""

import asyncio

import pytest
from discord.utils import snowflake_time, utcnow

from emorag.bot.adapters.discord import proxies
from tests.loopback import discord_payloads as payloads
from tests.loopback.discord_payloads import BOT
from tests.loopback.driver import eventually
from tests.support.live import (
    ask,
    command,
    live,
    played,
    proxy,
    stored_lines,
    texts,
    until_idle,
    until_played,
    until_rows,
)
from tests.support.traffic import start_bot

pytestmark = pytest.mark.usefixtures("home", "model")
LINE = "Holmes, the lamp is out."


async def copy_late(discord, chat, original, name="Kestrel", text=LINE):
    """It is dated soon after the original, however long the bot has taken meanwhile."""
    age = (utcnow() - snowflake_time(original.id)).total_seconds()
    return await discord.relay(chat, name, text, ago=max(0, age - 5))


@pytest.mark.parametrize(
    ("tags", "copy_first"), [("k: {}", True), ("{} -k", False), ("[{}]", True), ("(({}))", False)]
)
async def test_the_copy_is_the_turn(discord, model, tags, copy_first):
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord, pause_seconds=1.2) as engine:
        original = await discord.say(chat, mara, tags.format(LINE))
        if not copy_first:
            await discord.delete(original)
        copy = await discord.relay(chat, "Kestrel", LINE)
        if copy_first:
            await discord.delete(original)
        reply = await discord.next_message(chat, timeout=60)
        await until_idle(engine.database)
        assert await played(engine.database) == [(mara.key, "Kestrel", LINE)]
    assert texts(discord, chat) == ["Quite so."]
    assert reply.raw["message_reference"]["message_id"] == copy.id
    assert model.prompt().endswith(f"Kestrel: {LINE}")


async def test_a_late_copy_takes_over_a_line_that_was_answered(dialect, discord, model):
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord) as engine:
        original = await discord.say(chat, mara, f"k: {LINE}")
        await discord.next_message(chat, timeout=60)
        copy = await copy_late(discord, chat, original)
        await discord.delete(original)
        await until_played(engine.database, LINE)
        remembered = "SELECT speaker, text, reply FROM memories WHERE author IS NOT NULL"
        assert [tuple(row) for row in await engine.database.fetch(remembered)] == [
            ("Kestrel", LINE, "Quite so.")
        ]

        await discord.edit(copy, "Holmes, the fire is out.")
        await until_played(engine.database, "Holmes, the fire is out.")
        await discord.delete(copy)
        await until_rows(engine.database, remembered, present=False)
    assert len(model.requests) == 1


async def test_a_known_users_original_waits_for_its_copy(discord, model):
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord) as engine:
        await proxy(discord, chat, mara, "Kestrel", LINE)
        await until_played(engine.database, LINE)
        await until_idle(engine.database)
        asked = len(model.requests)
        original = await discord.say(chat, mara, "k: Holmes, who is there?")
        await until_rows(engine.database, "SELECT 1 FROM inbox WHERE payload IS NOT NULL")
        await discord.relay(chat, "Kestrel", "Holmes, who is there?")
        await discord.delete(original)
        await until_played(engine.database, "Holmes, who is there?")
    assert len(model.requests) == asked + 1
    assert "k: " not in model.prompt()


async def test_two_people_at_once_keep_their_own_lines(discord):
    chat, mara, noor = discord.group(), discord.user("Mara"), discord.user("Noor")
    async with live(discord, pause_seconds=1.2) as engine:
        long = await discord.say(chat, mara, "k: Holmes, wait for me")
        short = await discord.say(chat, noor, "wren: Holmes, wait")
        await discord.delete(long)
        await discord.relay(chat, "Wren", "Holmes, wait")
        await discord.relay(chat, "Kestrel", "Holmes, wait for me")
        await discord.delete(short)
        await eventually(lambda: len(texts(discord, chat)) == 2, timeout=60)
        await until_idle(engine.database)
        assert set(await played(engine.database)) == {
            (noor.key, "Wren", "Holmes, wait"),
            (mara.key, "Kestrel", "Holmes, wait for me"),
        }


async def test_a_proxy_bots_commands_are_not_play(discord, model):
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord) as engine:
        await ask(discord, chat, mara, "Hello.")
        for text in ("pk;switch Wren", "Pk!s Holmes", "tul!list", "<@466378653216014359> help"):
            await discord.say(chat, mara, text)
        await ask(discord, chat, mara, "What is pk;switch for?")
        assert await stored_lines(engine.database) == ["Hello.", "What is pk;switch for?"]


@pytest.mark.parametrize("how", ["copy first", "deletion first", "restarted", "while away"])
async def test_a_late_reproxy_renames_the_turn(discord, model, how):
    chat, mara = discord.group(), discord.user("Mara")

    async def reproxy():
        await discord.say(chat, mara, "pk;reproxy Wren")
        if how == "deletion first":
            await discord.delete(copy)
        # It is dated well past the time in which a first copy must come.
        await discord.relay(chat, "Wren", f"{LINE} Again.", ago=-50)
        if how != "deletion first":
            await discord.delete(copy)

    renamed = "SELECT 1 FROM memories WHERE speaker = 'Wren' AND reply = 'Quite so.'"
    async with live(discord, pause_seconds=1.2) as engine:
        copy = await proxy(discord, chat, mara, "Kestrel", LINE)
        await discord.next_message(chat, timeout=60)
        await discord.edit(copy, f"{LINE} Again.")
        await until_played(engine.database, f"{LINE} Again.")
        if how.endswith("first"):
            await reproxy()
            await until_rows(engine.database, renamed)
    if how == "while away":
        await reproxy()
    async with live(discord) as engine:
        if how == "restarted":
            await ask(discord, chat, mara, "Hello.")
            await reproxy()
        await until_rows(engine.database, renamed)
        await ask(discord, chat, mara, "Well?")
        assert (await played(engine.database))[0] == (mara.key, "Wren", f"{LINE} Again.")
    assert len(model.requests) == 2 + (how == "restarted")


async def test_tags_may_follow_a_leading_mention(discord):
    chat, mara, bob = discord.group(), discord.user("Mara"), discord.user("Bob Hale")
    mentions = {"mentions": [payloads.user(bob)]}
    async with live(discord, pause_seconds=1.2) as engine:
        original = await discord.say(chat, mara, f"<@{bob.id}> H: {LINE}", **mentions)
        await discord.relay(chat, "Hawk", f"<@{bob.id}> {LINE}", **mentions)
        await discord.delete(original)
        await until_played(engine.database, f"@Bob Hale {LINE}")
        await until_idle(engine.database)
        assert await played(engine.database) == [(mara.key, "Hawk", f"@Bob Hale {LINE}")]


async def test_a_systems_tag_and_hidden_letters_are_no_part_of_a_name(discord):
    chat, mara = discord.group(), discord.user("Mara")
    names = {
        "Kestrel | The Flock": "Kestrel",
        "Kestrel\u200a\u17b5": "Kestrel",
        "Kestrel [she/her] 🌙": "Kestrel",
        "[Flock] Kestrel": "Kestrel",
        "Mary-Jane O'Hara ~ Flock": "Mary-Jane O'Hara",
        "C\u200alyde & Co": "Clyde & Co",
        "Wren of the Flock": "Wren",
        "Wren (young) | Flock": "Wren (young)",
        "Wrenna": "Wrenna",
        "🌙": "🌙",
    }
    async with live(discord) as engine:
        for name in ("Wren: a thief", "Wren (young): a pickpocket", "-"):
            await command(discord, chat, mara, "persona", name=name)
        for number, name in enumerate(names):
            await proxy(discord, chat, mara, name, f"Holmes, {number}.")
            await until_played(engine.database, f"Holmes, {number}.")
        assert [speaker for _, speaker, _ in await played(engine.database)] == [*names.values()]


@pytest.mark.parametrize(
    ("tags", "order"),
    [(("k: {}", "w: {}"), ("Wren", "Kestrel")), (("[{}]", "{} -"), ("Kestrel", "Wren"))],
)
async def test_two_proxies_with_the_same_words_are_both_remembered(discord, tags, order):
    chat, mara, noor = discord.group(), discord.user("Mara"), discord.user("Noor")
    async with live(discord, pause_seconds=1.2) as engine:
        for _ in range(2):
            first = await discord.say(chat, mara, tags[0].format(LINE))
            second = await discord.say(chat, noor, tags[1].format(LINE))
            copies = [await discord.relay(chat, name, LINE) for name in order]
            for original in (second, first):
                await discord.delete(original)
            for copy in copies:
                query = f"SELECT 1 FROM lines WHERE platform_id = '{copy.key}'"
                await until_rows(engine.database, query)
        await until_idle(engine.database)
        both = [(mara.key, "Kestrel", LINE), (noor.key, "Wren", LINE)]
        assert sorted(await played(engine.database)) == sorted(both * 2)


async def test_one_answered_message_may_hold_two_proxies(discord):
    chat, mara = discord.group(), discord.user("Mara")
    async with live(discord) as engine:
        original = await discord.say(chat, mara, f"k: {LINE}\nw: {LINE}")
        await discord.next_message(chat, timeout=60)
        for name in ("Kestrel", "Wren"):
            await copy_late(discord, chat, original, name)
        await discord.delete(original)
        await discord.next_message(chat, timeout=60)
        assert await played(engine.database) == [(mara.key, n, LINE) for n in ("Kestrel", "Wren")]


@pytest.mark.parametrize("by", ["proxy", "proxy while away", "person"])
async def test_only_a_persons_deletion_takes_sentences_from_other_lines(discord, model, by):
    chat, mara, noor = discord.group(), discord.user("Mara"), discord.user("Noor")
    model.script += ("Hm.", "Good day. The Quillibet sails at six.")

    async def delete():
        if by != "person":
            await copy_late(discord, chat, original, text="Words that match nothing.")
        await discord.delete(original)

    gone = "SELECT 1 FROM lines WHERE text LIKE 'k:%'"
    async with live(discord) as engine:
        original = await discord.say(chat, mara, "k: Holmes, my ship is the Quillibet.")
        await discord.next_message(chat, timeout=60)
        await ask(discord, chat, noor, "What news?")
        if by != "proxy while away":
            await delete()
            await until_rows(engine.database, gone, present=False)
    if by == "proxy while away":
        await delete()
    async with live(discord) as engine:
        await until_rows(engine.database, gone, present=False)
        repeated = await engine.database.fetch("SELECT 1 FROM lines WHERE text LIKE '%Quillibet%'")
        assert bool(repeated) == (by != "person")


async def test_no_webhook_or_bot_is_taken_for_a_person(discord, model, monkeypatch):
    monkeypatch.setattr(proxies, "DELETION_SECONDS", 0.2)
    chat, ada, mara = discord.group(), discord.user("Ada", admin=True), discord.user("Mara")
    async with live(discord) as engine:
        await discord.say(chat, mara, "The ferry is late.")
        await discord.relay(chat, "Bridge", "The ferry is late.", mention=True)
        twins = [await discord.say(chat, each, f"{each.name}: So it is.") for each in (ada, mara)]
        await discord.relay(chat, "Kestrel", "So it is.", mention=True)
        for each in twins:
            await discord.delete(each)
        await command(discord, chat, ada, "channel", setting="answer", value="everything")
        await discord.relay(chat, "Stranger", LINE, mention=True)
        await discord.say(chat, mara, LINE, mention=True, author=BOT | {"id": "77"})
        await ask(discord, chat, mara, "Hello.")
        assert await played(engine.database) == [(mara.key, "Mara", "Hello.")]
    assert len(model.requests) == 1


async def test_blocks_budgets_and_erasure_go_by_the_account(discord, model):
    chat, ada, mara = discord.group(), discord.user("Ada", admin=True), discord.user("Mara")
    async with live(discord, pause_seconds=1.2) as engine:
        database = engine.database
        await command(discord, chat, mara, "persona", name="Kestrel: a falconer")
        await command(discord, chat, mara, "persona", name="-")
        await proxy(discord, chat, mara, "Kestrel", LINE)
        await discord.next_message(chat, timeout=60)
        assert "About Kestrel: a falconer" in model.prompt()
        assert [row["person"] for row in await database.fetch("SELECT * FROM usage")] == [mara.key]

        await command(discord, chat, ada, "block", who=str(mara.id))
        await proxy(discord, chat, mara, "Wren", "Holmes, it is someone else.")
        assert "blocked" in (await discord.next_message(chat, timeout=60)).text
        await command(discord, chat, mara, "privacy", action="erase", confirm="yes")
        assert await played(database) == []


@pytest.mark.parametrize("copy_seen", [False, True])
async def test_a_crash_between_the_original_and_its_deletion(home, discord, model, copy_seen):
    chat, mara, never = discord.group(), discord.user("Mara"), asyncio.Event()
    model.script.append(lambda _: never.wait())
    bot = start_bot({**discord.env, "EMORAG_ALLOW": "*", "EMORAG_STREAM": "false"})
    try:
        await discord.ready(timeout=300)
        original = await discord.say(chat, mara, f"k: {LINE}")
        await eventually(lambda: model.requests, timeout=60)
        if copy_seen:
            await copy_late(discord, chat, original)
    finally:
        bot.kill()
        await asyncio.to_thread(bot.join)
    await eventually(lambda: not discord.online)
    if not copy_seen:
        await copy_late(discord, chat, original)
    await discord.delete(original)

    async with live(discord) as engine:
        await until_played(engine.database, LINE)
        await until_idle(engine.database)
        assert await played(engine.database) == [(mara.key, "Kestrel", LINE)]
    assert texts(discord, chat) == ["Quite so."]
