"""PostgreSQL through asyncpg, for several processes at once."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

import asyncpg

from emorag.core.errors import DiskFullError, StorageError
from emorag.core.storage.database import IS_LONG, Row, Transaction
from emorag.core.storage.mail.leases import Leases

_CONNECT_SECONDS = 10
# These only tune libpq, or tell another driver of a pooler, which is detected here.
_IGNORED = {
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_count",
    "tcp_user_timeout",
    "sslcompression",
    "load_balance_hosts",
    "pgbouncer",
}
# The values that hold anyway. Any other asks for something that the driver cannot do.
_ONLY = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "gssdelegation": ("0",),
    "client_encoding": ("utf8", "utf-8", "auto"),
    "sslcertmode": ("allow",),
    "sslsni": ("1",),
    "requiressl": ("0",),
    **dict.fromkeys(("hostaddr", "require_auth", "requirepeer", "sslcrldir", "replication"), ()),
}
POOL_SIZE = 10
COMMAND_SECONDS = 60
# asyncpg has no way to turn its time-out off for one command.
_LONG_SECONDS = 7 * 86400
_CLOSE_SECONDS = 2
_CACHED_STATEMENTS = 100
# A process that freezes in a transaction must not hold its locks for good. Set for each
# transaction, because a pooler refuses it at start-up and shares sessions between clients.
_LIMIT_IDLING = "SET LOCAL idle_in_transaction_session_timeout = 120000"
# By SQLSTATE class or code: connection, log-in, no such database, deadlock, resources, shutdown,
# privilege, a failover's read-only server, and a missing extension.
_OPERATIONAL = ("08", "28", "3D", "40", "53", "57", "58", "42501", "25006", "25P03", "0A000")
_DISK_FULL = "53100"
_FAULTS = (OSError, asyncpg.InterfaceError, asyncpg.InternalClientError, asyncpg.PostgresError)


@dataclass(frozen=True)
class Address:
    url: str
    connect_seconds: float | None


def read_url(url: str) -> Address:
    base, _, query = url.partition("?")
    options = {name: value for name, value in parse_qsl(query) if name not in _IGNORED}
    for name, allowed in _ONLY.items():
        if name in options and options.pop(name).lower() not in allowed:
            other = f", or set it to {' or '.join(allowed)}" if allowed else ""
            raise _refusal(name, f"is not supported as given. Remove it{other}")
    if options.get("sslrootcert") == "system":
        raise _refusal("sslrootcert", "must be the path of a file of certificates")
    seconds = options.pop("connect_timeout", str(_CONNECT_SECONDS))
    if not seconds.isdecimal():
        raise _refusal("connect_timeout", "must be a whole number of seconds")
    options.setdefault("application_name", options.pop("fallback_application_name", "emorag"))
    return Address(f"{base}?{urlencode(options)}", int(seconds) or None)


def _refusal(option: str, cause: str) -> StorageError:
    return StorageError(f"The option {option} in EMORAG_DATABASE_URL {cause}.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        state = getattr(error, "sqlstate", None)
        if isinstance(error, asyncpg.DataError) or (state and not state.startswith(_OPERATIONAL)):
            raise
        raise _unusable(error) from error


def _unusable(error: Exception) -> StorageError:
    cause = str(error).partition("\n")[0] or type(error).__name__
    if getattr(error, "sqlstate", None) == _DISK_FULL:
        return DiskFullError(f"PostgreSQL's disk is full: {cause}. Free some space there.")
    return StorageError(
        f"Cannot use PostgreSQL: {'it timed out' if isinstance(error, TimeoutError) else cause}. "
        "Check that it runs and has pgvector, and that EMORAG_DATABASE_URL is right."
    )


class _Connection:
    skip_locked = " FOR UPDATE SKIP LOCKED"

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def fetch(self, sql: str, *values: object) -> Sequence[Row]:
        rows: Sequence[Row] = await self._run(self._connection.fetch, sql, *values)
        return rows

    write = fetch

    async def execute(self, sql: str, *values: object) -> None:
        await self._run(self._connection.execute, sql, *values)

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        await self._run(self._connection.executemany, sql, rows)

    async def lock(self, name: str) -> None:
        await self.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", name)

    async def _run(self, command: Any, *arguments: object) -> Any:
        try:
            return await command(*arguments, timeout=_LONG_SECONDS if IS_LONG.get() else None)
        except TimeoutError:
            # Whatever used the connection next would wait for a silent server without limit.
            with suppress(TimeoutError, OSError, asyncpg.PostgresError):
                await asyncio.wait_for(self._connection.close(), _CLOSE_SECONDS)
            raise


async def _is_pooled(address: Address) -> bool:
    """A pooler makes up the process id that it gives a client, as it has many servers."""
    connection = await asyncpg.connect(
        address.url,
        timeout=address.connect_seconds,
        command_timeout=COMMAND_SECONDS,
        statement_cache_size=0,
    )
    try:
        real = await connection.fetchval("SELECT pg_backend_pid()")
        return bool(real != connection.get_server_pid())
    finally:
        connection.terminate()


async def _leave_as_it_is(connection: Any) -> None:
    """Nothing is set per session, so the pool's reset would be a wasted round trip."""


class PostgresDatabase:
    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._leases = Leases(self)

    @classmethod
    async def open(cls, url: str) -> "PostgresDatabase":
        try:
            address = read_url(url)
            pool = await asyncpg.create_pool(
                address.url,
                min_size=1,
                max_size=POOL_SIZE,
                timeout=address.connect_seconds,
                command_timeout=COMMAND_SECONDS,
                # Behind a pooler, the next transaction may run where nothing was prepared.
                statement_cache_size=0 if await _is_pooled(address) else _CACHED_STATEMENTS,
                reset=_leave_as_it_is,
            )
        except _FAULTS as error:
            raise _unusable(error) from error
        except ValueError:
            # Its text may quote the password.
            raise StorageError(
                "Write EMORAG_DATABASE_URL as postgresql://user@host/name."
            ) from None
        return cls(pool)

    async def fetch(self, sql: str, *values: object) -> Sequence[Row]:
        with _explained():
            async with self._pool.acquire(timeout=COMMAND_SECONDS) as connection:
                return await _Connection(connection).fetch(sql, *values)

    write = fetch

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        with _explained():
            async with self._pool.acquire(timeout=COMMAND_SECONDS) as connection:
                tx = _Connection(connection)
                try:
                    await tx.execute(f"BEGIN; {_LIMIT_IDLING}")
                    yield tx
                    await tx.execute("COMMIT")
                except BaseException:
                    # A connection that is gone has rolled back already.
                    with suppress(*_FAULTS):
                        await tx.execute("ROLLBACK")
                    raise

    def exclusive(self, name: str) -> AbstractAsyncContextManager[None]:
        return self._leases.hold(name)

    async def busy(self) -> set[str]:
        return await self._leases.live()

    async def scrub(self, thorough: bool) -> bool:
        """Dead rows are the server's to reclaim, by autovacuum."""
        return True

    async def close(self) -> None:
        await self._leases.close()
        self._pool.terminate()
