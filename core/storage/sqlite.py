"""SQLite through aiosqlite."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path

import aiosqlite

from emorag.core.errors import DiskFullError, StorageError
from emorag.core.storage.database import Row, Transaction

# The first with RETURNING.
OLDEST_VERSION = (3, 35)
BUSY_SECONDS = 30
QUICK_REWRITE_BYTES = 16 * 2**20
_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
"""
_CURES = {
    "SQLITE_FULL": "Free some disk space; nothing already stored is harmed.",
    "SQLITE_IOERR": "Check that the disk has free space and is healthy.",
    "SQLITE_BUSY": "Another program is holding it; close that and try again.",
    "SQLITE_READONLY": "Make it writable, or set EMORAG_HOME to another folder.",
    "SQLITE_CANTOPEN": "Make its folder writable, or set EMORAG_HOME to another folder.",
    "SQLITE_NOTADB": "Restore a backup, or move the file away to start afresh.",
    "SQLITE_CORRUPT": "Restore a backup, or move the file away to start afresh.",
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the faults that an operator can cure into `StorageError`; bugs pass through."""
    try:
        yield
    except sqlite3.Error as error:
        family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if family not in _CURES:
            raise
        kind = DiskFullError if family == "SQLITE_FULL" else StorageError
        raise kind(f"Cannot use the database {path}: {error}. {_CURES[family]}") from error


def _create_privately(path: Path) -> None:
    """Only the file's owner may read it. SQLite gives its log files the same mode."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    # A folder that cannot be written gets a clearer error from SQLite itself.
    with suppress(OSError):
        if not path.exists():
            path.touch(0o600)
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            file = Path(f"{path}{suffix}")
            file.chmod(file.stat().st_mode & 0o700)


class _Connection:
    skip_locked = ""

    def __init__(self, raw: aiosqlite.Connection, path: Path) -> None:
        self.raw = raw
        self._path = path

    async def fetch(self, sql: str, *values: object) -> Sequence[Row]:
        with explained(self._path):
            # Only recent versions of SQLite know that function by PostgreSQL's name.
            own = sql.replace("$", "?").replace("STRING_AGG(", "GROUP_CONCAT(")
            return list(await self.raw.execute_fetchall(own, values))

    write = fetch

    async def execute(self, sql: str, *values: object) -> None:
        await self.fetch(sql, *values)

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with explained(self._path):
            await self.raw.executemany(sql.replace("$", "?"), rows)

    async def lock(self, name: str) -> None:
        """Transactions run one at a time anyway."""


class SqliteDatabase:
    """One connection writes and one reads, so a read never sees or waits for half a write."""

    def __init__(self, path: Path, writer: _Connection, reader: _Connection) -> None:
        self.path = path
        self._writer = writer
        self._reader = reader
        # A connection has one transaction, which tasks would otherwise share.
        self._writing = asyncio.Lock()

    @classmethod
    async def open(cls, path: Path) -> "SqliteDatabase":
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise StorageError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and emorag needs 3.35 or newer. "
                "Install a newer Python, or use PostgreSQL."
            )
        try:
            await asyncio.to_thread(_create_privately, path)
        except OSError as error:
            raise StorageError(
                f"Cannot create the data folder {path.parent}: {error.strerror}. "
                "Set EMORAG_HOME to a folder that you can write to."
            ) from error
        connections = []
        async with AsyncExitStack() as on_failure:
            with explained(path):
                for _ in range(2):
                    raw = await aiosqlite.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
                    on_failure.push_async_callback(raw.close)
                    raw.row_factory = sqlite3.Row
                    await raw.executescript(_PRAGMAS)
                    connections.append(_Connection(raw, path))
            on_failure.pop_all()
        return cls(path, *connections)

    async def fetch(self, sql: str, *values: object) -> Sequence[Row]:
        return await self._reader.fetch(sql, *values)

    async def write(self, sql: str, *values: object) -> Sequence[Row]:
        async with self._writing:
            return await self._writer.fetch(sql, *values)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        async with self._writing:
            try:
                # A deferred transaction that reads first fails at once if another process writes.
                await self._writer.execute("BEGIN IMMEDIATE")
                yield self._writer
                await self._writer.execute("COMMIT")
            except BaseException:
                await asyncio.shield(self._writer.raw.rollback())
                raise

    def exclusive(self, name: str) -> AbstractAsyncContextManager[None]:
        """One process serves a SQLite database."""
        return nullcontext()

    async def busy(self) -> set[str]:
        return set()

    async def scrub(self, thorough: bool) -> bool:
        size = (await asyncio.to_thread(self.path.stat)).st_size
        rewrite = thorough or size <= QUICK_REWRITE_BYTES
        async with self._writing:
            try:
                # Deleted rows are zeroed, but a page that was rearranged can hold a stale copy.
                if rewrite:
                    await self._writer.execute("VACUUM")
            finally:
                # This needs little room, so it may work on a disk that is too full for a rewrite.
                (log,) = await self._writer.fetch("PRAGMA wal_checkpoint(TRUNCATE)")
        return rewrite and not log["busy"]

    async def close(self) -> None:
        await self._reader.raw.close()
        await self._writer.raw.close()
