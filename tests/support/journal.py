"""Puts a long chronicle straight into the database, for what only reads it."""

import time
from dataclasses import replace

from emorag.core.chronicle.record import ARC, CHAPTER, Record
from emorag.core.storage.story import records
from tests.support.club import HALL
from tests.support.databases import all_rows
from tests.support.story import go_quiet, scribe

DAY = 86400


def entry(kind, about, text, days_ago=1, place=HALL, **more):
    when = time.time() - days_ago * DAY
    return Record(kind, about, text, when, when, place.conversation, place.scope, **more)


async def store(club, *entries, place=HALL):
    """The place's cast knows them. Returns them with their ids."""
    keys = [each.key for each in await (await club.engine.settings_at(place)).cast()]
    async with club.engine.database.transaction() as tx:
        return [replace(each, id=await records.add(tx, each, keys)) for each in entries]


async def store_story(club, chapters, folded=0):
    """One chapter a day until yesterday. The first few are folded into an arc."""
    text = "They walked on, and on. " * 20
    days = range(1, chapters + 1)
    told = await store(club, *(entry(CHAPTER, f"Day {n}", text, chapters + 1 - n) for n in days))
    if folded:
        inside = frozenset(each.id for each in told[:folded])
        arc = replace(told[folded - 1], kind=ARC, about="Long ago", began=told[0].began)
        told += await store(club, replace(arc, text="It was a long walk.", replaces=inside))
    return told


async def told(club, model, place, person, *texts):
    """Plays the lines, and has `scribe` chronicle them. Returns the records' ids by subject."""
    model.default = scribe
    for text in texts:
        await club.say(place, person, text)
    await go_quiet(club)
    rows = sorted((await all_rows(club))["records"], key=lambda row: row["id"])
    return {row["about"]: row["id"] for row in rows}
