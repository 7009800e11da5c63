"""Pages of memories in the order of time. Only a search grows with what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import FEELINGS, feeling_of
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import whole
from emorag.core.storage.database import Reader, Row, distinct, fetch_in, placeholders
from emorag.core.storage.memory import memories
from emorag.core.storage.memory.hidden import SHOWN
from emorag.core.storage.tables import IN_COMMUNITY

_TIME = "COALESCE(time, stored_at)"
_EVER = 1e300


class Position(NamedTuple):
    time: float
    id: int


class Moment(NamedTuple):
    position: Position
    emotion: Floats


@dataclass(frozen=True)
class Wanted:
    author: str | None = None
    feeling: str | None = None
    since: float = -_EVER
    until: float = _EVER

    def fits(self, stored: StoredMemory) -> bool:
        time = stored.memory.time
        return (
            self.author in (None, stored.memory.author)
            and self.feeling in (None, feeling_of(stored.encoding.emotion))
            and (time is None or self.since <= time < self.until)
        )


async def positions(
    db: Reader,
    character: int,
    scopes: Sequence[str],
    wanted: Wanted,
    start: Position | None,
    limit: int,
    oldest_first: bool = False,
) -> list[Position]:
    """From `start` on, and including it."""
    order, beyond = ("ASC", ">") if oldest_first else ("DESC", "<")
    start = start or Position(-_EVER if oldest_first else _EVER, 0)
    since, until = wanted.since, wanted.until
    # One bound on each side, or a database might start its search from the looser one.
    since, until = (
        (max(since, start.time), until) if oldest_first else (since, min(until, start.time))
    )
    filed = (
        [FEELINGS.index(wanted.feeling)]
        if wanted.feeling
        else range(memories.UNFILED, len(FEELINGS))
    )
    found: list[Position] = []
    for bank in await memories.versions(db, character, scopes):
        scope, only = whole(bank["scope"])
        if only == "" or (only and wanted.author not in (None, only)):
            continue
        author = only or wanted.author
        # The indexes are in the order of time within each feeling, so each is read by itself.
        parts = (
            f"SELECT * FROM (SELECT {_TIME} AS at, id FROM memories"
            f" WHERE character_key = $1 AND scope = $2 AND feeling = {feeling} AND {SHOWN}"
            f"{' AND author = $8' if author else ''} AND {_TIME} BETWEEN $3 AND $4"
            f" AND {_TIME} <> $5 AND ({_TIME} <> $6 OR id {beyond}= $7)"
            f" ORDER BY {_TIME} {order}, id {order} LIMIT {limit}) AS part"
            for feeling in filed
        )
        rows = await db.fetch(
            f"{' UNION ALL '.join(parts)} ORDER BY at {order}, id {order} LIMIT {limit}",
            character,
            scope,
            since,
            until,
            wanted.until,
            *start,
            *filter(None, [author]),
        )
        found += (Position(row["at"], row["id"]) for row in rows)
    return sorted(found, reverse=not oldest_first)[:limit]


async def fitting(db: Reader, ids: Sequence[int], wanted: Wanted) -> dict[int, str | None]:
    """The authors, by id, of those of the memories that are wanted."""
    felt = f" AND feeling + 0 = {FEELINGS.index(wanted.feeling)}" if wanted.feeling else ""
    rows = await fetch_in(
        db,
        f"SELECT id, author FROM memories WHERE id IN ($ids) AND {SHOWN}{felt}"
        " AND (time IS NULL OR (time >= $1 AND time < $2))",
        ids,
        wanted.since,
        wanted.until,
    )
    return {row["id"]: row["author"] for row in rows if wanted.author in (None, row["author"])}


async def position_of(db: Reader, memory_id: int) -> Position | None:
    rows = await db.fetch(f"SELECT {_TIME} AS at FROM memories WHERE id = $1", memory_id)
    return Position(rows[0]["at"], memory_id) if rows else None


async def moments(db: Reader, found: Sequence[Position]) -> list[Moment]:
    query = "SELECT id, emotion FROM memories WHERE id IN ($ids)"
    rows = await fetch_in(db, query, [each.id for each in found])
    felt = {row["id"]: memories.unpack(row["emotion"]) for row in rows}
    return [Moment(each, felt[each.id]) for each in found if each.id in felt]


async def pinned_ids(db: Reader, character: int) -> list[int]:
    """In every scope."""
    # The expression keeps the planner to the small index of pins.
    query = "SELECT id FROM memories WHERE pinned_for > '' AND character_key + 0 = $1"
    return [row["id"] for row in await db.fetch(query, character)]


async def authors(db: Reader, character: int, scopes: Sequence[str], limit: int) -> list[str]:
    found: set[str] = set()
    for scope in scopes:
        condition = f"character_key = $1 AND scope = $2 AND {SHOWN}"
        found.update(
            await distinct(db, "memories", "author", condition, character, scope, limit=limit)
        )
    return sorted(found)[:limit]


async def speaker_of(db: Reader, character: int, scopes: Sequence[str], author: str) -> str | None:
    """The name on their latest memory."""
    rows = await db.fetch(
        "SELECT speaker FROM memories WHERE author = $1 AND character_key = $2"
        f" AND scope || '' IN ({placeholders(scopes, 3)}) ORDER BY id DESC LIMIT 1",
        author,
        character,
        *scopes,
    )
    return rows[0]["speaker"] if rows else None


async def banks_with(db: Reader, community: str, author: str, most: int) -> list[Row]:
    """The `character_key`, `scope` and `count` of the banks in which they have memories."""
    rows = await db.fetch(
        "SELECT character_key, scope, (SELECT COUNT(*) FROM (SELECT 1 FROM memories"
        " WHERE character_key = b.character_key AND scope = b.scope AND author = $2"
        f" AND {SHOWN} LIMIT {most}) AS some_of_them) AS count FROM banks b WHERE {IN_COMMUNITY}",
        community,
        author,
    )
    return [row for row in rows if row["count"]]
