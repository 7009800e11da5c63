"""Becoming an owner by sending the bot a code."""

import asyncio

import pytest

from emorag.bot.cli.shell import operator
from emorag.core.actions.admin import ownership
from emorag.core.actions.caller import Caller
from emorag.core.places.owners import ATTEMPTS_A_MINUTE
from emorag.core.places.place import Person
from tests.support.club import HALL, MARA, NOOR, Club, dm

WRONG = "owner-aaaaa-aaaaa-aaaaa"


@pytest.fixture
async def club(home, model):
    async with Club(allow="", owners="") as club:
        yield club


async def test_a_code_makes_one_owner_until_they_are_removed(dialect, club, model):
    code = await ownership.make_code(club.engine, operator())
    rows = await club.engine.database.fetch("SELECT * FROM credentials")
    assert code not in str([dict(row) for row in rows])
    await asyncio.gather(*(club.say(dm(each), each, f"`{code.upper()}`") for each in (MARA, NOOR)))
    (owner,) = (each for each in (MARA, NOOR) if each.id in club.engine.owners)
    assert model.requests == [] and await club.remembered() == []
    await club.restart()
    assert "is let in" in await club.say(HALL, owner, "/allow")
    spare = await ownership.make_code(club.engine, Caller(owner, dm(owner)))
    await ownership.remove(club.engine, operator(), owner.id)
    assert "wrong, used or over" in await club.say(dm(owner), owner, spare)
    await club.restart()
    assert not club.engine.owners


async def test_old_and_replaced_codes_fail(club):
    replaced, old = [await ownership.make_code(club.engine, operator()) for _ in range(2)]
    assert "wrong, used or over" in await club.say(dm(MARA), MARA, replaced)
    async with club.engine.database.transaction() as tx:
        await tx.execute("UPDATE credentials SET expires_at = expires_at - 601")
    assert "wrong, used or over" in await club.say(dm(NOOR), NOOR, old)
    assert not club.engine.owners


async def test_attempts_are_limited_for_each_person(club):
    code = await ownership.make_code(club.engine, operator())
    said = [await club.say(dm(MARA), MARA, WRONG) for _ in range(ATTEMPTS_A_MINUTE + 20)]
    assert "too many attempts" in "".join(said)
    assert "an owner" in await club.say(dm(NOOR), NOOR, code)


async def test_a_code_that_others_have_seen_is_spent(club):
    code = await ownership.make_code(club.engine, operator())
    anonymous = Person("telegram:-100", "The group")
    assert "your own account" in await club.say(HALL, anonymous, code)
    assert await club.say(HALL, NOOR, code, addressed=False) == ""
    assert not club.engine.owners
