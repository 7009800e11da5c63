"""Exporting and erasing a person's data, and letting old data go."""

import asyncio
import base64
import json
import logging
import math
import time
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from emorag.core.emotion.vector import by_name
from emorag.core.errors import StorageError
from emorag.core.memory.scope import community_of
from emorag.core.places.place import Person
from emorag.core.removal import changes
from emorag.core.storage import meta
from emorag.core.storage.database import Database, Row, Transaction, pages
from emorag.core.storage.mail import outbox_rows
from emorag.core.storage.memory import memories
from emorag.core.storage.people import erasure, preferences, retention, withdrawals
from emorag.core.storage.people.withdrawals import Withdrawal
from emorag.core.storage.story import sources
from emorag.core.storage.story.sources import refs

log = logging.getLogger(__name__)

_UNSCRUBBED, _SCRUBBED_AT = "unscrubbed", "scrubbed_at"
# Rewriting a large SQLite file holds up every chat, so it is done this often at most.
_THOROUGH_SCRUB_SECONDS = 24 * 3600


async def export_person(database: Database, person: str) -> bytes:
    held = await erasure.held_about(database, person)

    def write() -> bytes:
        tables = {name: list(map(_readable, rows)) for name, rows in held.items()}
        return json.dumps({"person": person, **tables}, ensure_ascii=False, indent=1).encode()

    return await asyncio.to_thread(write)


def _readable(row: Row) -> dict[str, object]:
    record = dict(row)
    if "emotion" in record:
        record["emotion"] = by_name(memories.unpack(row["emotion"]))
    if "data" in record:
        record["data"] = base64.b64encode(row["data"]).decode()
    return record


async def erase_person(database: Database, person: Person, first_at: float | None = None) -> None:
    """`first_at` is the time of an earlier erasure, which a restored database may have missed."""
    await changes.prepare(person.name)
    async with database.transaction() as tx:
        await erasure.lock_people(tx, [person.id])
        until = math.inf
        if first_at is not None:
            if await withdrawals.latest(tx, person.id, "erased") >= first_at:
                return
            # The restored database was in use before it learnt of this. What is newer stays.
            if await erasure.has_played_since(tx, person.id, first_at):
                until = first_at
        story = await erasure.story_of(tx, person.id, until)
        readers = await sources.readers_of_words_by(tx, person.id)
        for community, texts in sorted(story.items()):
            # Their own chats go whole, so nothing in them needs following.
            if community != person.id or person.is_chat or until < math.inf:
                here = [ref for ref, scope in readers.items() if community_of(scope) == community]
                await changes.erase(tx, community, texts, person, here)
            await outbox_rows.drop_reports(tx, community)
        if until == math.inf:
            await erasure.remove_person(tx, person)
        # A person's own chats are a community with their id. A chat's id names a real community.
        if not person.is_chat:
            await erasure.count_erasure(tx, person.id)
            if until == math.inf:
                await erasure.remove_story(tx, person.id)
        await withdrawals.note(tx, Withdrawal(person.id, "erased", first_at or time.time()))
        await _leaves_traces(tx)


async def set_opted_out(
    database: Database, person: str, opted_out: bool, first_at: float | None = None
) -> None:
    """`first_at` is the time of an earlier choice, which counts unless there is a later one."""
    async with database.transaction() as tx:
        await erasure.lock_people(tx, [person])
        last = await withdrawals.latest(tx, person, "opted out", "opted in")
        at = time.time() if first_at is None else first_at
        await withdrawals.note(tx, Withdrawal(person, "opted out" if opted_out else "opted in", at))
        if first_at is not None and first_at <= last:
            return
        await preferences.put(tx, person, preferences.OPTED_OUT, "yes" if opted_out else None)
        # A report that waits to be sent may name them, so it goes. It can still be asked for.
        for community in sorted(await erasure.story_of(tx, person)) if opted_out else ():
            await tx.lock(community)
            await outbox_rows.drop_reports(tx, community)


async def record_withdrawals(database: Database, home: Path) -> None:
    """Copies them to the file that outlives a restore. If that fails, the next call makes it up."""
    try:
        await asyncio.to_thread(withdrawals.add_to_file, home, await withdrawals.applied(database))
    except StorageError as error:
        log.error("Erasures and opt-outs will be recorded for restores later. %s", error)


async def repeat_withdrawals(database: Database, home: Path) -> None:
    """Applies the erasures and opt-outs that were made after this database was backed up."""
    recorded = await asyncio.to_thread(withdrawals.read_file, home)
    missed = withdrawals.missing(recorded, await withdrawals.applied(database))
    for each in missed:
        if each.kind == "erased":
            await erase_person(database, Person(each.person, ""), each.time)
        else:
            await set_opted_out(database, each.person, each.kind == "opted out", each.time)
    if missed:
        log.info("Applied %d erasures and opt-outs that are newer than the database.", len(missed))
        await scrub(database)


async def remove_community(database: Database, community: str) -> None:
    async with database.transaction() as tx:
        # The bot may have been invited back a moment ago.
        if await erasure.has_departed(tx, community):
            await erasure.remove_community(tx, community)
            await _leaves_traces(tx)


async def remove_older_than(database: Database, cutoff: float) -> None:
    """It works in small transactions, so that play goes on meanwhile."""
    for community, (line_ids, memory_ids) in (await retention.old_story(database, cutoff)).items():
        for some_lines, some_memories in zip_longest(
            pages(line_ids), pages(memory_ids), fillvalue=()
        ):
            async with database.transaction() as tx:
                await changes.expire(tx, community, refs(some_lines, some_memories))
                await _leaves_traces(tx)
    async with database.transaction() as tx:
        any_went = await retention.remove_unused_personas(tx, cutoff)
        if await retention.remove_unused_texts(tx, cutoff) or any_went:
            await _leaves_traces(tx)


async def scrub(database: Database, may_take_long: bool = False) -> None:
    """Clears removed text out of the database's own files, if there is any."""
    if not (mark := await meta.get(database, _UNSCRUBBED)):
        return
    last = float(await meta.get(database, _SCRUBBED_AT) or 0)
    thorough = may_take_long and time.time() - last > _THOROUGH_SCRUB_SECONDS
    if not await database.scrub(thorough):
        return
    # If this cannot be noted, the files are only cleared once more.
    with suppress(StorageError):
        async with database.transaction() as tx:
            await meta.put(tx, _SCRUBBED_AT, str(time.time()))
            if await meta.get(tx, _UNSCRUBBED) == mark:
                await meta.put(tx, _UNSCRUBBED, "")


async def _leaves_traces(tx: Transaction) -> None:
    await meta.put(tx, _UNSCRUBBED, str(time.time()))
