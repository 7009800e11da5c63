"""Brings a database up to this release's schema."""

import re
from collections.abc import Awaitable, Callable
from importlib import resources

from emorag.core.errors import StorageError
from emorag.core.storage.database import Database, long_transaction

_STATEMENT_END = re.compile(r";[ \t]*$", re.MULTILINE)


def bundled_migrations(dialect: str) -> list[str]:
    folder = resources.files("emorag.migrations") / dialect
    files = sorted((f for f in folder.iterdir() if f.name.endswith(".sql")), key=lambda f: f.name)
    return [file.read_text(encoding="utf-8") for file in files]


async def migrate(
    database: Database,
    migrations: list[str],
    back_up: Callable[[int], Awaitable[None]] | None = None,
) -> None:
    """Apply what is missing, all or nothing. The version is read under the lock."""
    async with long_transaction(database) as tx:
        await tx.lock("schema")
        await tx.execute("CREATE TABLE IF NOT EXISTS schema_version (version INTEGER NOT NULL)")
        rows = await tx.fetch("SELECT version FROM schema_version")
        applied = max((row["version"] for row in rows), default=0)
        if applied > len(migrations):
            raise StorageError(
                f"The database has schema {applied}, but this release knows only up to "
                f"{len(migrations)}. Upgrade emorag."
            )
        if back_up and 0 < applied < len(migrations):
            await back_up(applied)
        for version, script in enumerate(migrations[applied:], start=applied + 1):
            for statement in filter(str.strip, _STATEMENT_END.split(script)):
                await tx.execute(statement)
            await tx.execute("INSERT INTO schema_version VALUES ($1)", version)
