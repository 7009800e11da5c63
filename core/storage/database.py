"""What queries need from a database. SQL is written once, with `$1` placeholders."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol


class Row(Protocol):
    def __getitem__(self, column: str, /) -> Any: ...


class Reader(Protocol):
    async def fetch(self, sql: str, *values: object) -> Sequence[Row]: ...


class Transaction(Reader, Protocol):
    async def execute(self, sql: str, *values: object) -> None: ...

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...


class Database(Reader, Protocol):
    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        """The only way to write. Commits at the end; rolls back on any exception."""

    async def close(self) -> None: ...


def placeholders(values: Sequence[object], first: int = 1) -> str:
    """`$1, $2, …` for an IN list. An empty list matches nothing."""
    return ", ".join(f"${first + offset}" for offset in range(len(values))) or "NULL"
