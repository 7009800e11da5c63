"""What queries need from a database. SQL is written once, with `$1` placeholders."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

PAGE = 1000
_Value = TypeVar("_Value")
IS_LONG = ContextVar("is_long", default=False)
_NO_LIMIT = 2**31


class Row(Protocol):
    def __getitem__(self, column: str, /) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...

    def keys(self) -> Iterable[str]: ...


class Reader(Protocol):
    async def fetch(self, sql: str, *values: object) -> Sequence[Row]: ...


class Writer(Reader, Protocol):
    async def write(self, sql: str, *values: object) -> Sequence[Row]:
        """Outside a transaction, the statement is one of its own."""


class Transaction(Writer, Protocol):
    skip_locked: str
    """Ends a SELECT that claims rows, passing over those that another process is claiming."""

    async def execute(self, sql: str, *values: object) -> None: ...

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    async def lock(self, name: str) -> None:
        """Wait for any other transaction that has locked this name."""


class Database(Writer, Protocol):
    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        """Commits at the end; rolls back on any exception."""

    def exclusive(self, name: str) -> AbstractAsyncContextManager[None]:
        """Wait until no other process is working on `name`, and keep them off it."""

    async def busy(self) -> set[str]:
        """Returns the names that some process is working on."""

    async def scrub(self, thorough: bool) -> bool:
        """Clears deleted rows out of the database's files. Returns whether no trace is left.

        Unless it is `thorough`, it does only what will not hold up other writes for long.
        """

    async def close(self) -> None: ...


def placeholders(values: Sequence[object], first: int = 1) -> str:
    """`$1, $2, …` for an IN list. An empty list matches nothing."""
    return ", ".join(f"${first + offset}" for offset in range(len(values))) or "NULL"


def pages(ids: Sequence[_Value], size: int | None = None) -> Iterator[Sequence[_Value]]:
    """Databases limit how many values one statement takes."""
    step = size or PAGE
    return (ids[start : start + step] for start in range(0, len(ids), step))


async def fetch_in(db: Reader, sql: str, ids: Sequence[object], *values: object) -> list[Row]:
    """Runs the statement for each page of ids. `$ids` in it stands for their list."""
    rows: list[Row] = []
    for page in pages(ids):
        listed = placeholders(page, len(values) + 1)
        rows += await db.fetch(sql.replace("$ids", listed), *values, *page)
    return rows


async def insert(tx: Transaction, table: str, /, **columns: object) -> Row:
    """Returns the whole new row."""
    query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders([*columns])})"
    return (await tx.fetch(f"{query} RETURNING *", *columns.values()))[0]


@asynccontextmanager
async def long_transaction(database: Database) -> AsyncIterator[Transaction]:
    token = IS_LONG.set(True)
    try:
        async with database.transaction() as tx:
            yield tx
    finally:
        IS_LONG.reset(token)


async def distinct(
    db: Reader,
    table: str,
    column: str,
    condition: str,
    *values: object,
    after: str | None = None,
    limit: int = _NO_LIMIT,
) -> list[str]:
    """An index must start with the condition's columns, followed by `column`.

    Neither database skips from one value to the next by itself, so the query does it.
    """
    least = f"SELECT MIN({column}) FROM {table} WHERE {condition} AND {column} IS NOT NULL"
    first = least if after is None else f"{least} AND {column} > ${len(values) + 1}"
    rows = await db.fetch(
        f"WITH RECURSIVE found (value) AS ({first}"
        f" UNION ALL SELECT ({least} AND {column} > value) FROM found WHERE value IS NOT NULL)"
        f" SELECT value FROM found WHERE value IS NOT NULL LIMIT {limit}",
        *values,
        *([] if after is None else [after]),
    )
    return [row["value"] for row in rows]
