"""What has been said and is in no chapter yet."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from emorag.core.chronicle.record import CHAPTER
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import WHISPERS
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, placeholders
from emorag.core.storage.memory import memories
from emorag.core.storage.memory.hidden import SHOWN

ALOUD = f"scope NOT LIKE '%{WHISPERS}%'"


def in_no_chapter(column: str, own_id: str) -> str:
    return (
        "NOT EXISTS (SELECT 1 FROM cited c JOIN records r ON r.id = c.record_id"
        f" WHERE c.{column} = {own_id} AND r.kind = '{CHAPTER}')"
    )


def in_present_scene(line: str) -> str:
    start = (
        f"COALESCE((SELECT starts_after FROM scenes WHERE conversation = {line}.conversation), 0)"
    )
    return f"({line}.id > {start} AND {line}.scene = {start})"


@dataclass(frozen=True)
class Backlog:
    id: int
    conversation: str
    community: str
    after_line: int
    """Lines up to this one are chronicled only on request."""
    replies: int
    tokens: int
    """What has been said since a chapter was last asked for."""
    last_at: float
    has_failed: int
    """Whether the oldest lines that wait got a bad answer the last time."""


async def _one(db: Reader, query: str, *values: object) -> Backlog | None:
    return next((Backlog(**dict(row)) for row in await db.fetch(query, *values)), None)


async def grow(tx: Transaction, place: Place, replies: int, tokens: int) -> Backlog:
    (row,) = await tx.fetch(
        "INSERT INTO backlogs (conversation, community, replies, tokens, last_at)"
        " VALUES ($1, $2, $3, $4, $5) ON CONFLICT (conversation) DO UPDATE SET last_at = $5,"
        " replies = backlogs.replies + $3, tokens = backlogs.tokens + $4 RETURNING *",
        place.conversation,
        place.community,
        replies,
        tokens,
        time.time(),
    )
    return Backlog(**dict(row))


async def with_id(db: Reader, number: int) -> Backlog | None:
    return await _one(db, "SELECT * FROM backlogs WHERE id = $1", number)


async def reset(tx: Transaction, conversation: str) -> Backlog | None:
    query = "UPDATE backlogs SET replies = 0, tokens = 0 WHERE conversation = $1 RETURNING *"
    return await _one(tx, query, conversation)


async def move_on(tx: Transaction, number: int, after_line: int, has_failed: bool = False) -> None:
    query = "UPDATE backlogs SET after_line = $2, has_failed = $3 WHERE id = $1"
    await tx.execute(query, number, after_line, int(has_failed))


async def waiting_in(db: Reader, conversation: str, after: int, limit: int) -> list[Row]:
    """The oldest lines, as rows that also have `witnesses` and `in_scene`.

    Everyone at the table reads the chronicle, so no whisper waits for it.
    """
    within = f"l.conversation = $1 AND l.id > $2 AND {ALOUD}"
    return await _waiting(db, within, [conversation, after], limit)


async def history_of(db: Reader, place: Place, after: int, limit: int) -> list[Row]:
    """The same for all the channels that the place shares its memories with."""
    scopes = place.visible_scopes
    within = f"l.community = $1 AND l.id > $2 AND l.scope IN ({placeholders(scopes, 3)})"
    return await _waiting(db, within, [place.community, after, *scopes], limit)


async def _waiting(db: Reader, within: str, values: Sequence[object], limit: int) -> list[Row]:
    rows = await db.fetch(
        f"SELECT l.*, w.character_key AS witness, {in_present_scene('l')} AS in_scene"
        " FROM lines l JOIN witnesses w"
        f" ON w.line_id = l.id WHERE l.id IN (SELECT id FROM lines l WHERE {within}"
        f" AND EXISTS (SELECT 1 FROM witnesses WHERE line_id = l.id)"
        f" AND {in_no_chapter('line_id', 'l.id')} ORDER BY id LIMIT {limit}) ORDER BY l.id",
        *values,
    )
    present: defaultdict[int, set[int]] = defaultdict(set)
    for row in rows:
        present[row["id"]].add(row["witness"])
    found = {row["id"]: dict(row) | {"witnesses": frozenset(present[row["id"]])} for row in rows}
    return list(found.values())


async def imported_history(
    db: Reader, place: Place, characters: Collection[int], after: int, limit: int
) -> list[StoredMemory]:
    """The oldest memories of chats that were imported here. Canon is no part of the chronicle."""
    scopes = [place.shared_scope, *place.room_scopes]
    rows = await db.fetch(
        f"SELECT * FROM memories WHERE scope IN ({placeholders(scopes, 2)})"
        f" AND character_key IN ({placeholders([*characters], 2 + len(scopes))}) AND id > $1"
        f" AND line_id IS NULL AND digest IS NOT NULL AND author IS NOT NULL AND {SHOWN}"
        f" AND {in_no_chapter('memory_id', 'memories.id')} ORDER BY id LIMIT {limit}",
        after,
        *scopes,
        *characters,
    )
    return list(map(memories.from_row, rows))
