"""Opens the database that the settings name, at this release's schema."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from emorag.bot.settings import Settings, reveal
from emorag.core.errors import StorageError
from emorag.core.storage.backup import copy_database, dated_path
from emorag.core.storage.database import Database
from emorag.core.storage.migrate import bundled_migrations, migrate
from emorag.core.storage.sqlite import SqliteDatabase

log = logging.getLogger(__name__)


async def _open_postgres(url: str) -> Database:
    try:
        from emorag.core.storage.postgres import PostgresDatabase
    except ImportError:
        raise StorageError('PostgreSQL needs an extra: pip install ".[postgres]"') from None
    return await PostgresDatabase.open(url)


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    async def back_up(version: int) -> None:
        target = dated_path(settings.sqlite_file, f"schema-{version}")
        log.info("Upgrading the database. A copy of it as it was goes to %s.", target)
        await asyncio.to_thread(copy_database, settings.sqlite_file, target)

    url = reveal(settings.database_url)
    database = await (_open_postgres(url) if url else SqliteDatabase.open(settings.sqlite_file))
    try:
        migrations = bundled_migrations("postgresql" if url else "sqlite")
        await migrate(database, migrations, None if url else back_up)
        yield database
    finally:
        await database.close()
