"""What a plain turn asks of the database, from the platform's event to the delivered reply."""

import asyncio
import math
import re
from collections import Counter

import pytest

from emorag.core.actions.admin import access
from emorag.core.actions.caller import Caller
from emorag.core.storage import sqlite
from tests.loopback.driver import eventually
from tests.support.club import HALL, MARA, OWNER, Club, dm

MOST_STATEMENTS = 35


@pytest.fixture
def statements(monkeypatch):
    made = []

    def noting(run):
        async def noted(connection, sql, *values):
            made.append(sql)
            return await run(connection, sql, *values)

        return noted

    for name in ("fetch", "write", "execute_many"):
        monkeypatch.setattr(sqlite._Connection, name, noting(getattr(sqlite._Connection, name)))
    # On a busy machine the context would be read again.
    monkeypatch.setattr("emorag.bot.mail.inbox.CONTEXT_KEEPS_SECONDS", math.inf)
    return made


async def test_a_plain_turn_reads_who_and_where_once(home, model, statements):
    async with Club(allow="", pause_seconds=0.3) as club:
        club.face_style = "thumbnail"
        await club.say(HALL, OWNER, "/allow")
        for number in range(4):
            await club.say(HALL, MARA, f"The gale took {number} hives, and I am furious.")
        statements.clear()
        assert await club.say(HALL, MARA, "What shall we do about the bees?") == "Quite so."
        made = list(statements)
    assert len(made) <= MOST_STATEMENTS
    reads = Counter(table for sql in made for table in set(re.findall(r"FROM (\w+)", sql)))
    for table in ("preferences", "members", "audiences", "personas", "characters"):
        assert reads[table] == 1, table
    # Storing the turn looks again, along with the erasures, in case a story has begun meanwhile.
    assert reads["story_channels"] == 2
    # The only repeat is the look for a message that has followed during the pause.
    repeated = [
        sql for sql, times in Counter(made).items() if times > 1 and sql.startswith("SELECT")
    ]
    assert [sql for sql in repeated if "FROM inbox" not in sql] == []


async def test_a_message_that_waited_obeys_what_changed_meanwhile(club, model, statements):
    release = asyncio.Event()

    async def slowly(_):
        await release.wait()
        return "Quite so."

    model.default = slowly
    await club.router.receive(club.message(HALL, OWNER, "Good evening."))
    await eventually(lambda: model.requests)
    await club.router.receive(club.message(HALL, MARA, "And good evening from me."))
    await access.set_standing(club.engine, Caller(OWNER, HALL), "blocked", MARA.id, True)
    release.set()
    await club.router.settled()
    assert [text for text, _ in await club.remembered()] == ["Good evening."]


async def test_a_members_private_turn_costs_no_more(home, model, statements):
    async with Club(allow="", pause_seconds=0.3) as club:
        for typed in ("/allow", "/private open", "/create Bob: a cook", "/private open bob"):
            await club.say(HALL, OWNER, typed)
        await club.say(dm(MARA), MARA, "/character switch bob")
        for number in range(4):
            await club.say(dm(MARA), MARA, f"The gale took {number} hives, and I am furious.")
        statements.clear()
        assert await club.say(dm(MARA), MARA, "What shall we do about the bees?") == "Quite so."
        assert len(statements) <= MOST_STATEMENTS
