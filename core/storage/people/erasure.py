"""Finds and removes everything held about a person or a community."""

import math
import time
from collections.abc import Collection, Sequence

from emorag.core.memory.scope import community_of
from emorag.core.places.place import Person
from emorag.core.storage.database import Reader, Row, Transaction, placeholders
from emorag.core.storage.memory import loans
from emorag.core.storage.people import openings
from emorag.core.storage.story import sources
from emorag.core.storage.story.sources import LINE, MEMORY, RECORD, Ref
from emorag.core.storage.tables import IN_COMMUNITY, TABLES

_OWN_TEXTS = {
    LINE: "lines WHERE author = $1 AND said_at",
    MEMORY: "memories WHERE author = $1 AND stored_at",
    RECORD: "records WHERE person = $1 AND person <> '' AND since",
}
_LOSSES = {
    "line": "lines WHERE author = $1 AND character_key IS NULL",
    "memory": "memories WHERE author = $1",
    "note": "records WHERE person = $1 AND person <> ''",
    "persona": "personas WHERE person = $1",
    "scene note": "preferences WHERE author = $1 AND name = 'note'",
    "private story": "stories WHERE community = $1",
    "story name": "stories WHERE author = $1 AND community <> $1 AND name <> ''",
    "personality report": "reports WHERE asked_by = $1 OR scope = 'private:' || $1",
    "API key": "credentials WHERE person = $1 AND kind = 'key'",
}


async def held_about(db: Reader, person: str) -> dict[str, Sequence[Row]]:
    queries = {name: sql for table in TABLES.values() for name, sql in table.export.items()}
    return {name: await db.fetch(query, person) for name, query in queries.items()}


async def story_of(db: Reader, person: str, until: float = math.inf) -> dict[str, list[Ref]]:
    """Returns their lines, memories and notes, for every community that they have a part in."""
    readers = await sources.readers_of_words_by(db, person)
    found: dict[str, list[Ref]] = {community_of(scope): [] for scope in readers.values()}
    for kind, rows in _OWN_TEXTS.items():
        for row in await db.fetch(f"SELECT id, scope FROM {rows} <= $2", person, until):
            found.setdefault(community_of(row["scope"]), []).append(Ref(kind, row["id"]))
    return found


async def has_played_since(db: Reader, person: str, since: float) -> bool:
    query = "SELECT 1 FROM memories WHERE author = $1 AND stored_at > $2 LIMIT 1"
    return bool(await db.fetch(query, person, since))


async def count_losses(db: Reader, person: str) -> dict[str, int]:
    """How much of each kind an erasure would remove, by what one of that kind is called."""
    counts = {
        noun: (await db.fetch(f"SELECT COUNT(*) AS count FROM {rows}", person))[0]["count"]
        for noun, rows in _LOSSES.items()
    }
    return {noun: count for noun, count in counts.items() if count}


async def own_characters(db: Reader, person: str) -> Sequence[Row]:
    """Those of a person's own chats. One with a `base_key` is their edit of a shared one."""
    query = "SELECT name, base_key FROM characters WHERE owner = $1 AND loan IS NULL ORDER BY name"
    return await db.fetch(query, person)


async def remove_person(tx: Transaction, person: Person) -> None:
    for table in TABLES.values():
        for step in table.erase:
            await (tx.execute(step, person.id) if isinstance(step, str) else step(tx, person))


async def remove_story(tx: Transaction, community: str) -> None:
    """Removes all play and characters. No reply elsewhere can have been written from them."""
    await tx.execute(
        f"UPDATE banks SET revision = revision + 1, removals = removals + 1 WHERE {IN_COMMUNITY}",
        community,
    )
    for name, table in TABLES.items():
        if table.story:
            await tx.execute(f"DELETE FROM {name} WHERE {table.story}", community)


async def remove_community(tx: Transaction, community: str) -> None:
    await tx.lock(community)
    await count_erasure(tx, community)
    await loans.end(tx, community)
    await remove_story(tx, community)
    for name, table in TABLES.items():
        if table.community:
            await tx.execute(f"DELETE FROM {name} WHERE {table.community}", community)


async def count_erasure(tx: Transaction, of: str) -> None:
    """`of` is a person or a community. Their turns that are under way can no longer be stored."""
    await tx.execute(
        "INSERT INTO erasures VALUES ($1, 1)"
        " ON CONFLICT (community) DO UPDATE SET count = erasures.count + 1",
        of,
    )


async def erasures(db: Reader, of: Collection[str]) -> dict[str, int]:
    rows = await db.fetch(f"SELECT * FROM erasures WHERE community IN ({placeholders([*of])})", *of)
    return dict.fromkeys(of, 0) | {row["community"]: row["count"] for row in rows}


async def lock_people(tx: Transaction, people: Collection[str]) -> None:
    """Take these before any community's lock, so that two transactions cannot deadlock."""
    for person in sorted(people):
        await tx.lock(f"person {person}")


async def set_departed(tx: Transaction, community: str, departed: bool) -> None:
    if departed:
        await tx.execute(
            "INSERT INTO departures VALUES ($1, $2) ON CONFLICT DO NOTHING", community, time.time()
        )
    else:
        await tx.execute("DELETE FROM departures WHERE community = $1", community)
    await openings.note_change(tx)


async def has_departed(db: Reader, community: str) -> bool:
    return bool(await db.fetch("SELECT 1 FROM departures WHERE community = $1", community))


async def departed_before(db: Reader, cutoff: float) -> list[str]:
    rows = await db.fetch("SELECT community FROM departures WHERE time < $1", cutoff)
    return [row["community"] for row in rows]
