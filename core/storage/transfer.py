"""Copies a SQLite database into an empty PostgreSQL one, and checks every row of the copy."""

import hashlib
from collections.abc import Sequence

from emorag.core.errors import InputError, StorageError
from emorag.core.progress import Progress, silent
from emorag.core.storage.database import (
    PAGE,
    Database,
    Reader,
    Row,
    Transaction,
    long_transaction,
    placeholders,
)


def _checksum(rows: Sequence[Row], columns: Sequence[str]) -> int:
    """A sum, so that the order of rows does not matter."""
    texts = (repr([row[column] for column in columns]).encode() for row in rows)
    return sum(int.from_bytes(hashlib.sha256(text).digest()) for text in texts)


async def transfer(
    source: Database, target: Database, progress: Progress = silent
) -> dict[str, int]:
    """Rows copied, by table. Nothing is committed unless everything matches."""
    async with source.transaction() as old, long_transaction(target) as new:
        # In the order of their creation, which puts each after those that it refers to.
        found = await old.fetch(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
            " AND name NOT IN ('sqlite_sequence', 'schema_version') ORDER BY rowid"
        )
        tables = [row["name"] for row in found]
        await new.lock("schema")
        for table in tables:
            if await new.fetch(f"SELECT 1 FROM {table} LIMIT 1"):
                raise InputError("That PostgreSQL database is in use. Move into an empty one.")
        await new.execute("SET CONSTRAINTS ALL DEFERRED")
        counts = {}
        for done, table in enumerate(tables, start=1):
            counts[table] = await _copy(old, new, table)
            progress(done, len(tables))
        # Ids go on from where they were, since a deleted one must never come back.
        for row in await old.fetch("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            key = (await _columns(old, row["name"]))[0]
            await new.execute(
                "SELECT setval(pg_get_serial_sequence($1, $2), $3)", row["name"], key, row["seq"]
            )
    return counts


async def _columns(old: Reader, table: str) -> list[str]:
    return [row["name"] for row in await old.fetch(f"PRAGMA table_info({table})")]


async def _copy(old: Reader, new: Transaction, table: str) -> int:
    columns = await _columns(old, table)
    insert = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders(columns)})"
    select = (
        f"SELECT rowid AS position, * FROM {table} WHERE rowid > $1 ORDER BY rowid LIMIT {PAGE}"
    )
    count = checksum = position = 0
    while rows := await old.fetch(select, position):
        await new.execute_many(insert, [[row[column] for column in columns] for row in rows])
        count, position = count + len(rows), rows[-1]["position"]
        checksum += _checksum(rows, columns)
    await new.execute(f"DECLARE copy_of_{table} CURSOR FOR SELECT * FROM {table}")
    while rows := await new.fetch(f"FETCH {PAGE} FROM copy_of_{table}"):
        checksum -= _checksum(rows, columns)
    await new.execute(f"CLOSE copy_of_{table}")
    if checksum:
        raise StorageError(f"The copy of {table} differs from the original. Nothing was moved.")
    return count
