"""Memories and their vectors. Every write moves the bank's revision on."""

import time
from collections.abc import Sequence
from dataclasses import fields
from operator import itemgetter

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import FEELINGS, Exchange, feeling_of
from emorag.core.memory.memory import Encoding, Memory, StoredMemory, pack_passages, unpack_passages
from emorag.core.memory.scope import part, whole
from emorag.core.storage import meta
from emorag.core.storage.database import (
    PAGE,
    Reader,
    Row,
    Transaction,
    fetch_in,
    pages,
    placeholders,
)
from emorag.core.storage.memory.hidden import SHOWN
from emorag.core.storage.personality import assessments

EVERYONE = "*"
BY_HAND = "person"
"""The rater of a memory whose feeling a person has set."""
UNFILED = -1
"""The feeling of an older memory, until a background job has reached it."""
_FLOAT = np.dtype("<f4")
_LAST_ID = 2**63 - 1
_INDEXED = "text, reply, speaker, time, story, author, semantic, passages, emotion, id"
_BY_AUTHOR = " AND COALESCE(author, '') = $4"
_FIELDS = [field.name for field in fields(Memory)]
_fields_of = itemgetter(*_FIELDS)
_COLUMNS = [
    "character_key",
    "scope",
    "revision",
    "stored_at",
    "rater",
    "emotion",
    "semantic",
    "passages",
    "feeling",
    *_FIELDS,
]
_INSERT = (
    f"INSERT INTO memories ({', '.join(_COLUMNS)}) VALUES ({placeholders(_COLUMNS)})"
    " ON CONFLICT DO NOTHING"
)


def pack(vector: Floats) -> bytes:
    return vector.astype("<f4").tobytes()


def unpack(blob: bytes) -> Floats:
    return np.frombuffer(blob, _FLOAT)


def _feeling(emotion: Floats) -> int:
    return FEELINGS.index(feeling_of(emotion))


def from_row(row: Row) -> StoredMemory:
    semantic = unpack(row["semantic"])
    parts = unpack_passages(row["passages"], len(semantic))
    return StoredMemory(
        row["id"],
        row["character_key"],
        row["scope"],
        Memory(*_fields_of(row)),
        Encoding(semantic, unpack(row["emotion"]), row["rater"], parts),
        row["pinned_for"],
    )


async def next_revision(
    tx: Transaction, character: int, scope: str, removals: int = 0, embedder: str = ""
) -> int:
    """Give the `embedder` before writing vectors. The first write decides the database's."""
    rows = await tx.fetch(
        "INSERT INTO banks VALUES ($1, $2, 1, $3) ON CONFLICT (character_key, scope)"
        " DO UPDATE SET revision = banks.revision + 1, removals = banks.removals + $3"
        f" RETURNING revision, {meta.ITS_EMBEDDER}",
        character,
        scope,
        removals,
    )
    if embedder and rows[0]["embedder"] != embedder:
        meta.require_embedder(rows[0]["embedder"], embedder)
        await meta.put(tx, meta.EMBEDDER, embedder)
    return int(rows[0]["revision"])


async def add(
    tx: Transaction,
    character: int,
    scope: str,
    items: Sequence[tuple[Memory, Encoding]],
    embedder: str,
) -> list[int]:
    """Returns the new ids. A memory whose digest the bank already has is skipped."""
    revision = await next_revision(tx, character, scope, embedder=embedder)
    rows = [
        (
            character,
            scope,
            revision,
            time.time(),
            encoding.rater,
            pack(encoding.emotion),
            pack(encoding.semantic),
            pack_passages(encoding.passages),
            _feeling(encoding.emotion),
            *(getattr(memory, name) for name in _FIELDS),
        )
        for memory, encoding in items
    ]
    if len(rows) == 1:
        return [row["id"] for row in await tx.fetch(f"{_INSERT} RETURNING id", *rows[0])]
    await tx.execute_many(_INSERT, rows)
    return await changed_ids(tx, character, scope, since=revision - 1)


async def set_emotion(tx: Transaction, stored: StoredMemory, emotion: Floats, rater: str) -> None:
    """No rater overrules a person."""
    revision = await next_revision(tx, stored.character_key, stored.scope)
    await tx.execute("UPDATE memories SET revision = $1 WHERE id = $2", revision, stored.id)
    await tx.execute(
        "UPDATE memories SET emotion = $1, feeling = $2, rater = $3"
        f" WHERE id = $4 AND (rater <> '{BY_HAND}' OR $3 = '{BY_HAND}')",
        pack(emotion),
        _feeling(emotion),
        rater,
        stored.id,
    )


async def supersede(tx: Transaction, old: int, new: int) -> None:
    """Removes a memory, and gives what people chose for it to one that has just been added."""
    await tx.execute("UPDATE mutes SET memory_id = $2 WHERE memory_id = $1", old, new)
    for columns, condition in (
        ("pinned_for", "TRUE"),
        ("emotion, feeling, rater", f"rater = '{BY_HAND}'"),
    ):
        await tx.execute(
            f"UPDATE memories SET ({columns}) = (SELECT {columns} FROM memories WHERE id = $1)"
            f" WHERE id = $2 AND EXISTS (SELECT 1 FROM memories WHERE id = $1 AND {condition})",
            old,
            new,
        )
    await remove(tx, [old])


async def name_feelings(tx: Transaction, before: int) -> int | None:
    """Files a page of older memories under their feelings. Returns the last id, if any."""
    rows = await tx.fetch(
        "SELECT id, emotion FROM memories WHERE id < $1 ORDER BY id DESC LIMIT $2", before, PAGE
    )
    await tx.execute_many(
        f"UPDATE memories SET feeling = $1 WHERE id = $2 AND feeling = {UNFILED}",
        [(_feeling(unpack(row["emotion"])), row["id"]) for row in rows],
    )
    return int(rows[-1]["id"]) if rows else None


async def set_encoding(tx: Transaction, stored: StoredMemory, encoding: Encoding) -> None:
    await tx.execute(
        "UPDATE memories SET semantic = $1, passages = $2 WHERE id = $3",
        pack(encoding.semantic),
        pack_passages(encoding.passages),
        stored.id,
    )
    await set_emotion(tx, stored, encoding.emotion, encoding.rater)


async def set_passages(tx: Transaction, stored: StoredMemory, encoding: Encoding) -> None:
    """Does nothing if the memory's text or scope has changed since it was read."""
    revision = await next_revision(tx, stored.character_key, stored.scope)
    await tx.execute(
        "UPDATE memories SET passages = $1, revision = $2"
        " WHERE id = $3 AND scope = $4 AND text = $5 AND COALESCE(reply, '') = $6",
        pack_passages(encoding.passages),
        revision,
        stored.id,
        stored.scope,
        stored.memory.text,
        stored.memory.reply or "",
    )


async def without_passages(
    db: Reader, shortest: int, before: int, limit: int
) -> list[StoredMemory]:
    """Turns, and memories that may be long enough to need them, newest first."""
    rows = await db.fetch(
        "SELECT * FROM memories WHERE id < $1 AND passages IS NULL"
        " AND (LENGTH(text) >= $2 OR reply IS NOT NULL) ORDER BY id DESC LIMIT $3",
        before,
        shortest,
        limit,
    )
    return list(map(from_row, rows))


async def rewrite(tx: Transaction, changed: Sequence[StoredMemory]) -> None:
    """Stores their new text, and drops what was written from the old. The whole vectors stay."""
    banks = sorted({(stored.character_key, stored.scope) for stored in changed})
    revisions = {bank: await next_revision(tx, *bank) for bank in banks}
    for page in pages(changed):
        await tx.execute_many(
            "UPDATE memories SET text = $1, reply = $2, passages = NULL, revision = $3"
            " WHERE id = $4",
            [
                (s.memory.text, s.memory.reply, revisions[s.character_key, s.scope], s.id)
                for s in page
            ],
        )
        ids = [stored.id for stored in page]
        await assessments.drop_answers_from(tx, ids)
        await tx.execute(f"DELETE FROM negotiations WHERE memory_id IN ({placeholders(ids)})", *ids)


async def pin(tx: Transaction, memory_id: int, person: str | None) -> None:
    """The character then recalls it in all of that person's turns, or in `EVERYONE`'s."""
    await tx.execute("UPDATE memories SET pinned_for = $1 WHERE id = $2", person, memory_id)


async def pinned(
    db: Reader, character: int, scopes: Sequence[str], person: str, along_with: Sequence[int] = ()
) -> list[StoredMemory]:
    """Newest first. Those `along_with` them come whether or not they are pinned."""
    rows = await db.fetch(
        f"SELECT * FROM memories WHERE pinned_for IN ($1, $2) AND character_key = $3 AND {SHOWN}"
        f" UNION SELECT * FROM memories WHERE id IN ({placeholders(along_with, 4)}) AND {SHOWN}",
        person,
        EVERYONE,
        character,
        *along_with,
    )
    return sorted((from_row(r) for r in rows if _is_in(r, scopes)), key=lambda m: -m.id)


def _is_in(row: Row, scopes: Sequence[str]) -> bool:
    return row["scope"] in scopes or part(row["scope"], row["author"]) in scopes


async def exchanges(
    db: Reader,
    character: int,
    scopes: Sequence[str],
    person: str,
    persona: str,
    limit: int,
    until: int = _LAST_ID,
) -> list[Exchange]:
    """The character's latest answered turns with one person in one persona, oldest first."""
    rows = await db.fetch(
        "SELECT id, time, emotion, aimed_elsewhere FROM memories"
        " WHERE author = $1 AND character_key = $2"
        # The expression keeps the planner to the index by player.
        f" AND reply IS NOT NULL AND scope || '' IN ({placeholders(scopes, 6)})"
        " AND COALESCE((SELECT persona FROM lines WHERE lines.id = line_id), '') = $4"
        f" AND id <= $5 AND {SHOWN} ORDER BY id DESC LIMIT $3",
        person,
        character,
        limit,
        persona,
        until,
        *scopes,
    )
    return [
        Exchange(row["id"], row["time"], unpack(row["emotion"]), bool(row["aimed_elsewhere"]))
        for row in reversed(rows)
    ]


async def set_aim(
    tx: Transaction, character: int | None, line_id: int | None, elsewhere: bool
) -> None:
    """For the character's memory of the turn in which it answered that line."""
    await tx.execute(
        "UPDATE memories SET aimed_elsewhere = $3"
        " WHERE line_id = $1 AND character_key = $2 AND aimed_elsewhere <> $3",
        line_id,
        character,
        int(elsewhere),
    )


async def ids_of_lines(db: Reader, line_ids: Sequence[int]) -> list[int]:
    rows = await fetch_in(db, "SELECT id FROM memories WHERE line_id IN ($ids)", line_ids)
    return [row["id"] for row in rows]


async def of_lines(db: Reader, line_ids: Sequence[int]) -> list[StoredMemory]:
    return list(map(from_row, await rows_by_id(db, await ids_of_lines(db, line_ids))))


async def texts(db: Reader, ids: Sequence[int]) -> dict[int, tuple[str, str | None]]:
    """Returns the text and reply of each memory that exists."""
    rows = await fetch_in(db, "SELECT id, text, reply FROM memories WHERE id IN ($ids)", ids)
    return {row["id"]: (row["text"], row["reply"]) for row in rows}


async def told_together(db: Reader, stored: StoredMemory) -> list[int]:
    """Each present character's copy of something that a person asked them to remember."""
    rows = await db.fetch(
        "SELECT id FROM memories WHERE author = $1 AND scope = $2 AND story = $3 AND text = $4"
        " AND line_id IS NULL AND digest IS NULL",
        stored.memory.author,
        stored.scope,
        stored.memory.story,
        stored.memory.text,
    )
    return [row["id"] for row in rows]


async def ids_of_players(db: Reader, character: int) -> list[int]:
    query = "SELECT id FROM memories WHERE character_key = $1 AND author IS NOT NULL"
    return [row["id"] for row in await db.fetch(query, character)]


async def ids_by(
    db: Reader, character: int, scopes: Sequence[str], author: str | None
) -> list[int]:
    """Newest first: one person's, or everyone's."""
    rows = await db.fetch(
        "SELECT id FROM memories WHERE character_key = $1 AND (author = $2 OR $2 IS NULL)"
        f" AND scope IN ({placeholders(scopes, 3)}) AND {SHOWN} ORDER BY id DESC",
        character,
        author,
        *scopes,
    )
    return [row["id"] for row in rows]


async def remove(tx: Transaction, ids: Sequence[int]) -> None:
    for page in pages(ids):
        await assessments.drop_answers_from(tx, page)
        query = "DELETE FROM memories WHERE id IN ($ids) RETURNING character_key, scope"
        rows = await fetch_in(tx, query, page)
        for character, scope in {(row["character_key"], row["scope"]) for row in rows}:
            await next_revision(tx, character, scope, removals=1)


async def move(tx: Transaction, character: int, ids: Sequence[int], old: str, new: str) -> None:
    """Gives memories a narrower scope, which the reports that quoted them may not have."""
    await next_revision(tx, character, old, removals=1)
    revision = await next_revision(tx, character, new)
    for page in pages(ids):
        await assessments.drop_answers_from(tx, page)
        await tx.execute(
            # The same chat log may have been imported into both scopes.
            "UPDATE memories SET scope = $1, revision = $2, digest = CASE WHEN EXISTS"
            " (SELECT 1 FROM memories m WHERE m.character_key = $3 AND m.scope = $1"
            "  AND m.digest = memories.digest) THEN NULL ELSE digest END"
            f" WHERE id IN ({placeholders(page, 4)})",
            new,
            revision,
            character,
            *page,
        )


async def versions(db: Reader, character: int, scopes: Sequence[str]) -> list[Row]:
    """A part of a scope has that scope's `revision` and `removals`."""
    stored = [whole(scope)[0] for scope in scopes]
    rows = await db.fetch(
        f"SELECT scope, revision, removals, {meta.ITS_EMBEDDER} FROM banks"
        f" WHERE character_key = $1 AND scope IN ({placeholders(stored, 2)})",
        character,
        *stored,
    )
    banks = {row["scope"]: dict(row) for row in rows}
    wanted = sorted(set(zip(scopes, stored, strict=True)))
    return [banks[bank] | {"scope": scope} for scope, bank in wanted if bank in banks]


async def changed_ids(db: Reader, character: int, scope: str, since: int = 0) -> list[int]:
    return [row["id"] for row in await changed(db, character, scope, since, columns="id")]


async def changed(
    db: Reader,
    character: int,
    scope: str,
    since: int,
    limit: int = _LAST_ID,
    columns: str = _INDEXED,
) -> list[Row]:
    stored, author = whole(scope)
    rows = await db.fetch(
        f"SELECT {columns} FROM memories WHERE character_key = $1 AND scope = $2 AND revision > $3"
        f" AND {SHOWN}{'' if author is None else _BY_AUTHOR} LIMIT {limit}",
        character,
        stored,
        since,
        *([] if author is None else [author]),
    )
    return sorted(rows, key=itemgetter("id"))


async def rows_by_id(db: Reader, ids: Sequence[int]) -> Sequence[Row]:
    """Unfiltered: for the index and background work, never for display."""
    return await fetch_in(db, "SELECT * FROM memories WHERE id IN ($ids) ORDER BY id", ids)


async def to_index(db: Reader, ids: Sequence[int]) -> Sequence[Row]:
    """As `rows_by_id`, with only the columns that ranking needs."""
    return await db.fetch(
        f"SELECT {_INDEXED} FROM memories WHERE id IN ({placeholders(ids)}) ORDER BY id",
        *ids,
    )


async def visible(db: Reader, ids: Sequence[int], scopes: Sequence[str]) -> dict[int, StoredMemory]:
    rows = await fetch_in(
        db, f"SELECT * FROM memories WHERE id IN ($ids) AND {SHOWN} ORDER BY id", ids
    )
    return {row["id"]: from_row(row) for row in rows if _is_in(row, scopes)}


async def visible_ids(db: Reader, ids: Sequence[int], scopes: Sequence[str]) -> set[int]:
    query = f"SELECT id, scope, author FROM memories WHERE id IN ($ids) AND {SHOWN}"
    return {row["id"] for row in await fetch_in(db, query, ids) if _is_in(row, scopes)}


async def digests(db: Reader, character: int, scope: str) -> Sequence[Row]:
    return await db.fetch(
        "SELECT id, digest, story FROM memories"
        f" WHERE character_key = $1 AND scope = $2 AND digest IS NOT NULL AND {SHOWN}",
        character,
        scope,
    )


async def imported(db: Reader, character: int, scope: str) -> dict[int, Memory]:
    rows = await db.fetch(
        f"SELECT id, {', '.join(_FIELDS)} FROM memories"
        f" WHERE character_key = $1 AND scope = $2 AND digest IS NOT NULL AND {SHOWN}",
        character,
        scope,
    )
    return {row["id"]: Memory(*_fields_of(row)) for row in rows}


async def newest_id(db: Reader) -> int:
    return int((await db.fetch("SELECT MAX(id) AS newest FROM memories"))[0]["newest"] or 0)


async def count(db: Reader, character: int, scopes: Sequence[str]) -> int:
    rows = await db.fetch(
        "SELECT COUNT(*) AS total FROM memories"
        f" WHERE character_key = $1 AND scope IN ({placeholders(scopes, 2)}) AND {SHOWN}",
        character,
        *scopes,
    )
    return int(rows[0]["total"])


async def ids_not_rated_by(db: Reader, rater: str) -> list[int]:
    rows = await db.fetch(
        "SELECT id FROM memories WHERE rater NOT IN ($1, $2) ORDER BY id", rater, BY_HAND
    )
    return [row["id"] for row in rows]


async def between(
    db: Reader, character: int, scope: str, after: int, until: int, limit: int
) -> Sequence[Row]:
    """The latest ones' `id`, `emotion`, `author`, `speaker`, `persona` and whether `answered`."""
    # The ids come from an index alone, so that only the rows that are kept are read.
    return await db.fetch(
        "SELECT id, emotion, author, speaker, reply IS NOT NULL AS answered,"
        " COALESCE((SELECT persona FROM lines WHERE lines.id = line_id), '') AS persona"
        " FROM memories WHERE id IN ("
        "SELECT id FROM memories WHERE character_key = $1 AND scope = $2"
        f" AND id > $3 AND id <= $4 AND {SHOWN} ORDER BY id DESC LIMIT $5) ORDER BY id DESC",
        character,
        scope,
        after,
        until,
        limit,
    )
