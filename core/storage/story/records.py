"""The chronicle's records: who knows each, what it cites, and what it replaces."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.chronicle.record import ARC, CHAPTER, Record
from emorag.core.memory.scope import community_of
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, fetch_in, placeholders
from emorag.core.storage.story.sources import LINE, MEMORY, Ref, ids_of

_FLAGS = ("is_past", "is_claim", "is_over", "by_hand", "outdated")
_COLUMNS = [each.name for each in fields(Record) if each.name not in ("id", "replaces", "semantic")]
_CITED = {LINE: "line_id", MEMORY: "memory_id"}
_HALF = np.dtype("<f2")


def _record(row: Row, replaces: Iterable[int]) -> Record:
    values: dict[str, Any] = {
        name: bool(row[name]) if name in _FLAGS else row[name] for name in _COLUMNS
    }
    vector = np.frombuffer(row["semantic"], _HALF).astype(np.float32) if row["semantic"] else None
    return Record(**values, id=row["id"], replaces=frozenset(replaces), semantic=vector)


async def by_id(db: Reader, ids: Iterable[int]) -> dict[int, Record]:
    """Whatever their scope, oldest first."""
    wanted = sorted(set(ids))
    replaced = await _grouped(db, "replacements", "old_id", wanted)
    rows = await fetch_in(db, "SELECT * FROM records WHERE id IN ($ids) ORDER BY id", wanted)
    return {row["id"]: _record(row, replaced[row["id"]]) for row in rows}


async def _grouped(
    db: Reader, table: str, column: str, ids: Sequence[int]
) -> defaultdict[int, set[int]]:
    found: defaultdict[int, set[int]] = defaultdict(set)
    for row in await fetch_in(db, f"SELECT * FROM {table} WHERE record_id IN ($ids)", ids):
        found[row["record_id"]].add(row[column])
    return found


async def witnesses(db: Reader, ids: Sequence[int]) -> Mapping[int, set[int]]:
    return await _grouped(db, "record_witnesses", "character_key", ids)


async def known_to(
    db: Reader, place: Place, characters: Collection[int], to_all: bool, columns: str
) -> Sequence[Row]:
    """Those that the place may see, and that all the characters know, or else any of them."""
    scopes = place.visible_scopes
    return await db.fetch(
        f"SELECT {columns} FROM records WHERE community = $1"
        f" AND scope IN ({placeholders(scopes, 3)}) AND $2 <= (SELECT COUNT(*) FROM"
        " record_witnesses WHERE record_id = records.id"
        f" AND character_key IN ({placeholders([*characters], 3 + len(scopes))}))",
        place.community,
        max(1, len(characters) * to_all),
        *scopes,
        *characters,
    )


async def add(
    tx: Transaction, record: Record, known_by: Collection[int], cited: Collection[Ref] = ()
) -> int:
    """Returns its id. What it replaces must include all that those replaced in turn."""
    values = [int(getattr(record, n)) if n in _FLAGS else getattr(record, n) for n in _COLUMNS]
    rows = await tx.fetch(
        f"INSERT INTO records (community, semantic, {', '.join(_COLUMNS)})"
        f" VALUES ($1, $2, {placeholders(values, 3)}) RETURNING id",
        community_of(record.scope),
        _packed(record.semantic),
        *values,
    )
    number = int(rows[0]["id"])
    for table, others in (("record_witnesses", known_by), ("replacements", record.replaces)):
        await tx.execute_many(f"INSERT INTO {table} VALUES ($1, $2)", [(number, n) for n in others])
    await cite(tx, number, cited)
    return number


def _packed(vector: Floats | None) -> bytes | None:
    return None if vector is None else vector.astype(_HALF).tobytes()


async def cite(tx: Transaction, record_id: int, cited: Collection[Ref]) -> None:
    """In place of all that it cited before."""
    await tx.execute("DELETE FROM cited WHERE record_id = $1", record_id)
    for kind, column in _CITED.items():
        if pairs := [(record_id, number) for number in ids_of(set(cited), kind)]:
            await tx.execute_many(f"INSERT INTO cited (record_id, {column}) VALUES ($1, $2)", pairs)


async def cited_by(
    db: Reader, ids: Iterable[int], only_changed: bool = False
) -> dict[int, list[Ref]]:
    """Oldest first."""
    found: dict[int, list[Ref]] = {number: [] for number in ids}
    query = "SELECT * FROM cited WHERE record_id IN ($ids) AND is_changed >= $1"
    for row in await fetch_in(
        db, f"{query} ORDER BY line_id, memory_id", [*found], int(only_changed)
    ):
        found[row["record_id"]] += (Ref(kind, row[c]) for kind, c in _CITED.items() if row[c])
    return found


async def citing(db: Reader, cited: Collection[Ref]) -> set[int]:
    found: set[int] = set()
    for kind, column in _CITED.items():
        query = f"SELECT record_id FROM cited WHERE {column} IN ($ids)"
        found.update(row["record_id"] for row in await fetch_in(db, query, ids_of(cited, kind)))
    return found


async def mark_changed(tx: Transaction, cited: Collection[Ref]) -> None:
    for kind, column in _CITED.items():
        query = f"UPDATE cited SET is_changed = 1 WHERE {column} IN ($ids)"
        await fetch_in(tx, query, ids_of(cited, kind))


async def replacing(db: Reader, ids: Sequence[int]) -> set[int]:
    """The later versions of facts, and the arcs that chapters are folded into."""
    query = "SELECT record_id FROM replacements WHERE old_id IN ($ids)"
    return {row["record_id"] for row in await fetch_in(db, query, ids)}


async def set_flags(tx: Transaction, ids: Sequence[int], **flags: bool) -> None:
    changes = "".join(f", {name} = {int(flags[name])}" for name in _FLAGS if name in flags)
    await fetch_in(tx, f"UPDATE records SET edits = edits + 1{changes} WHERE id IN ($ids)", ids)


async def outdated_in(db: Reader, community: str, arcs: bool = False) -> list[int]:
    rows = await db.fetch(
        "SELECT id FROM records WHERE community = $1 AND outdated = 1"
        f" AND kind {'=' if arcs else '<>'} '{ARC}' ORDER BY since, kind <> '{CHAPTER}', id",
        community,
    )
    return [row["id"] for row in rows]


async def rewrite(tx: Transaction, texts: Mapping[int, str]) -> None:
    """Only for `removal.changes`. Each text is as `Record.whole` gives it."""
    if texts:
        await tx.execute_many(
            "UPDATE records SET about = $2, text = $3, semantic = NULL, edits = edits + 1"
            " WHERE id = $1",
            [(number, *text.partition("\n")[::2]) for number, text in texts.items()],
        )


async def delete(tx: Transaction, ids: Sequence[int]) -> None:
    """Only for `removal.changes`."""
    await fetch_in(tx, "DELETE FROM records WHERE id IN ($ids)", ids)


async def about(db: Reader, person: str, character: int, scope: str) -> list[Record]:
    """All that the character has on that person in one scope, with its past."""
    rows = await db.fetch(
        "SELECT id FROM records JOIN record_witnesses ON record_id = id"
        " WHERE person = $1 AND person <> '' AND character_key = $2 AND scope = $3",
        person,
        character,
        scope,
    )
    return list((await by_id(db, (row["id"] for row in rows))).values())


async def known_only_to(db: Reader, community: str, character: int) -> list[int]:
    rows = await db.fetch(
        "SELECT id FROM records JOIN record_witnesses ON record_id = id WHERE community = $1"
        " GROUP BY id HAVING MIN(character_key) = $2 AND MAX(character_key) = $2",
        community,
        character,
    )
    return [row["id"] for row in rows]


async def without_vectors(db: Reader, limit: int) -> list[Record]:
    rows = await db.fetch(
        "SELECT * FROM records WHERE semantic IS NULL ORDER BY id LIMIT $1", limit
    )
    return [_record(row, ()) for row in rows]


async def set_vectors(tx: Transaction, encoded: Iterable[tuple[Record, Floats]]) -> None:
    """It passes over a record that has changed since it was read."""
    await tx.execute_many(
        "UPDATE records SET semantic = $1, edits = edits + 1 WHERE id = $2 AND edits = $3",
        [(_packed(vector), record.id, record.edits) for record, vector in encoded],
    )
