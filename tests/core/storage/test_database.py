import asyncio

import pytest

from emorag.bot.app import open_database
from emorag.bot.settings import Settings
from emorag.core.errors import StorageError
from emorag.core.storage import meta
from emorag.core.storage.mail import jobs
from emorag.core.storage.migrate import bundled_migrations, in_dialect, migrate
from emorag.core.storage.sqlite import SqliteDatabase
from emorag.core.worker import Worker


@pytest.fixture
def migrations(dialect):
    return bundled_migrations(dialect)


@pytest.fixture
async def database(dialect):
    async with open_database(Settings()) as database:
        yield database


async def test_a_cancelled_transaction_leaves_nothing_and_harms_no_other(database):
    written = asyncio.Event()

    async def stall():
        async with database.transaction() as tx:
            await meta.put(tx, "half", "written")
            written.set()
            await asyncio.Event().wait()

    async def finish():
        async with database.transaction() as tx:
            await meta.put(tx, "whole", "written")

    stalled = asyncio.create_task(stall())
    await written.wait()
    finishing = asyncio.create_task(finish())
    assert await meta.get(database, "half") is None
    stalled.cancel()
    await finishing
    assert await meta.get(database, "half") is None
    assert await meta.get(database, "whole") == "written"


async def test_a_failed_migration_changes_nothing(database, migrations):
    with pytest.raises(Exception, match="syntax"):
        await migrate(database, [*migrations, "CREATE TABLE extra (a TEXT);\nNONSENSE;"])
    await migrate(database, [*migrations, "CREATE TABLE extra (a TEXT);"])
    assert await database.fetch("SELECT * FROM extra") == []


async def test_a_shared_step_has_the_same_types_on_both_databases(database, migrations, dialect):
    table = "CREATE TABLE extra (id INTEGER PRIMARY KEY AUTOINCREMENT, a INTEGER, b REAL, c BLOB);"
    values = [2**60, 1798268800.5862775, b"\0\xff"]

    async def fill(tx):
        await tx.execute("INSERT INTO extra (a, b, c) VALUES ($1, $2, $3)", *values)

    await migrate(database, [*migrations, in_dialect(table, dialect), fill])
    assert [list(row) for row in await database.fetch("SELECT * FROM extra")] == [[1, *values]]


async def test_a_newer_schema_is_refused(database, migrations):
    await migrate(database, [*migrations, "CREATE TABLE extra (a TEXT);"])
    with pytest.raises(StorageError, match="Upgrade emorag"):
        await migrate(database, migrations)


async def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "x.db").write_text("not a database, " * 100)
    with pytest.raises(StorageError, match=r"x\.db.*backup"):
        await SqliteDatabase.open(tmp_path / "x.db")


async def test_a_job_runs_once_and_a_failed_one_waits(database):
    ran = []

    async def handle(subject):
        ran.append(subject)
        if subject == "bad":
            raise StorageError("no")

    async with database.transaction() as tx:
        await jobs.add(tx, "test", ["good", "good", "bad"])
    for _ in range(2):
        await Worker(database, {"test": handle}).drain()
    assert sorted(ran) == ["bad", "good"]
    assert [row["subject"] for row in await database.fetch("SELECT subject FROM jobs")] == ["bad"]


async def test_only_the_owner_can_read_a_new_or_an_older_database(tmp_path):
    for _ in range(2):
        async with open_database(Settings(home=tmp_path)):
            files = list(tmp_path.glob("emorag.db*"))
            assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
        (tmp_path / "emorag.db").chmod(0o644)


async def test_a_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError, match=r"3\.35 or newer"):
        await open_database(Settings(home=tmp_path)).__aenter__()
