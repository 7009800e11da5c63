"""An import of many pages is all or nothing, as people see it."""

import itertools
from contextlib import asynccontextmanager

import pytest

from emorag.core.actions.play import turns
from emorag.core.conversation.message import PlayerMessage
from emorag.core.errors import DiskFullError
from emorag.core.importing.writing import SWEEP, Writing
from tests.support.cards import card, entry
from tests.support.club import ADMIN, HALL, MARA
from tests.support.importing import bring

NOTES = [{"text": f"The owl of tower {number} is grey."} for number in range(7)]
CARD = card(lore=[entry(["moss"])], extensions={"emorag": {"memories": NOTES}})


@pytest.fixture
async def paged(club, monkeypatch):
    await club.say(HALL, MARA, "Hello.")
    monkeypatch.setattr("emorag.core.storage.database.PAGE", 2)
    monkeypatch.setattr("emorag.core.importing.writing._PAUSE_SECONDS", 0)
    return club


async def seen(club):
    """The cast, and all that each way of reading memories gives."""
    cast = await club.engine.characters.listings(HALL.community)
    listed = [await club.say(HALL, ADMIN, each) for each in ("/memory", "/character show holmes")]
    return cast, listed, "of tower" in await club.say(HALL, ADMIN, "/memory grey owl")


async def waste(club):
    query = "SELECT 1 FROM hidden_memories UNION SELECT 1 FROM characters WHERE owner LIKE 'imp%'"
    return bool(await club.engine.database.fetch(query))


@asynccontextmanager
async def filling(club, room):
    """From the start of an import's writing, the disk takes only that many more transactions."""
    database, importer = club.engine.database, club.engine.importer
    begin, apply, used = database.transaction, importer.apply, itertools.count()

    @asynccontextmanager
    async def transaction():
        async with begin() as tx:
            yield tx
            if next(used) >= room:
                raise DiskFullError("No room.")

    async def applying(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(database, "transaction", transaction)
            return await apply(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importer, "apply", applying)
        yield


@pytest.mark.usefixtures("dialect")
@pytest.mark.parametrize("arguments", ["", "into=holmes"])
async def test_wherever_the_disk_fills_nothing_shows(paged, arguments):
    before = await seen(paged)
    for room in range(4):
        async with filling(paged, room):
            assert "my disk is full" in await bring(paged, HALL, CARD, arguments)
        assert await seen(paged) == before
    assert await waste(paged)
    assert "(7 new), 1 lore entry" in await bring(paged, HALL, CARD, arguments)

    async with paged.engine.database.transaction() as tx:
        await tx.execute("UPDATE jobs SET due_at = 0")
    await paged.engine.worker.drain(SWEEP)
    assert not await waste(paged)
    rows = await paged.engine.database.fetch(
        "SELECT text FROM memories WHERE text LIKE '%tower _ is%' ORDER BY id"
    )
    assert list(map(dict, rows)) == NOTES


@pytest.mark.usefixtures("dialect")
async def test_an_undo_of_many_pages_is_whole_too(paged):
    before = await seen(paged)
    await bring(paged, HALL, NOTES, "into=holmes")
    during = await seen(paged)
    for room, expected in ((0, during), (1, before)):
        async with filling(paged, room):
            await bring(paged, HALL, NOTES, "into=holmes mode=undo")
        assert await seen(paged) == expected


@pytest.mark.usefixtures("dialect")
async def test_a_bank_that_was_read_during_an_import_has_all_of_it_afterwards(
    paged, model, monkeypatch
):
    stage, prompts = Writing._stage, []

    async def stage_and_play(*arguments):
        await stage(*arguments)
        turn = await turns.compose(paged.engine, HALL, [PlayerMessage(MARA, "Which owl is grey?")])
        await turns.commit(paged.engine, turn)
        prompts.append(model.prompt())

    monkeypatch.setattr(Writing, "_stage", stage_and_play)
    await bring(paged, HALL, NOTES, "into=holmes")
    assert len(prompts) == 3 and "of tower" not in str(prompts)
    found = await paged.say(HALL, ADMIN, "/memory tower")
    assert all(note["text"] in found for note in NOTES)


async def test_a_database_that_really_cannot_grow(club, monkeypatch):
    await club.say(HALL, MARA, "Hello.")
    monkeypatch.setattr("emorag.core.storage.database.PAGE", 20)
    many = [{"text": f"The owl of tower {number} is grey."} for number in range(100)]
    before = await seen(club)
    async with club.engine.database.transaction() as tx:
        (size,), (free,) = [(await tx.fetch(f"PRAGMA {n}_count"))[0] for n in ("page", "freelist")]
        await tx.execute(f"PRAGMA max_page_count = {size - free + 30}")
    assert "my disk is full" in await bring(club, HALL, many, "id=half")
    assert await seen(club) == before
    assert not await waste(club)
