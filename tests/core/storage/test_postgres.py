import asyncio
import json
import os
import signal

import pytest

from emorag.bot.app import open_database
from emorag.bot.settings import Settings
from emorag.core.errors import StorageError
from emorag.core.storage.mail import jobs
from emorag.core.storage.migrate import bundled_migrations, migrate
from emorag.core.worker import Worker
from tests.support.cli import emorag, emorag_json
from tests.support.club import ADMIN, HALL, MARA, NOOR, OWNER, Club, attached, dm
from tests.support.interviews import ScriptedInterview
from tests.support.pgbouncer import pgbouncer
from tests.support.postgres import free_port


async def test_processes_that_start_together_migrate_once(postgres):
    settings = Settings(database_url=postgres.new_database())

    async def versions():
        async with open_database(settings) as database:
            return [row[0] for row in await database.fetch("SELECT * FROM schema_version")]

    expected = list(range(1, len(bundled_migrations("postgresql")) + 1))
    assert await asyncio.gather(*(versions() for _ in range(3))) == [expected] * 3


async def test_an_unreachable_server_is_named_without_its_password():
    settings = Settings(database_url=f"postgresql://me:hunter22@127.0.0.1:{free_port()}/x")
    with pytest.raises(StorageError, match="EMORAG_DATABASE_URL") as raised:
        await open_database(settings).__aenter__()
    assert "hunter22" not in str(raised.value)


async def test_workers_share_jobs_and_run_each_once(on_postgres):
    ran = []

    async def work(name):
        async def handle(subject):
            ran.append((int(subject), name))
            await asyncio.sleep(0.01)

        async with open_database(Settings()) as database:
            await Worker(database, {"test": handle}).drain()

    async with open_database(Settings()) as database, database.transaction() as tx:
        await jobs.add(tx, "test", range(60))
    await asyncio.gather(work("a"), work("b"))
    assert sorted(number for number, _ in ran) == list(range(60))
    assert {name for _, name in ran} == {"a", "b"}


@pytest.mark.parametrize("cache_mb", [512, 1], ids=["cached", "past the cache"])
async def test_what_one_process_changes_reaches_another(on_postgres, model, cache_mb):
    async with Club(cache_mb=cache_mb) as one, Club(cache_mb=cache_mb) as other:
        other.new_id = one.new_id
        holmes = await one.engine.characters.named("", "holmes")
        await one.say(HALL, MARA, "My owl is called Hoots.")
        await one.say(HALL, NOOR, "My cat is called Biscuit.")
        async with one.engine.database.transaction() as tx:
            await tx.execute(
                "INSERT INTO memories (character_key, scope, revision, story, text, stored_at,"
                " rater, emotion, semantic) SELECT character_key, $2, 1, story, text, 0,"
                " rater, emotion, semantic FROM memories, generate_series(1, 7)"
                " WHERE character_key = $1 AND scope = 'canon'",
                holmes.key,
                HALL.scope,
            )
        await one.say(HALL, MARA, "/reset")
        await other.restart()
        await other.say(HALL, ADMIN, "What are the owl and the cat called?")
        assert all(name in model.prompt() for name in ("Hoots", "Biscuit"))

        owl = (await one.say(HALL, MARA, "/memory")).split("#")[1].split("*")[0]
        await one.say(HALL, MARA, f"/forget {owl}")
        await one.say(dm(NOOR), NOOR, "/privacy erase yes")
        await other.say(HALL, ADMIN, "What are the owl and the cat called?")
        assert not any(name in model.prompt() for name in ("Hoots", "Biscuit"))
        await one.say(HALL, ADMIN, "/budget community 1")
        assert "budget" in await other.say(HALL, ADMIN, "Hello.")


async def test_a_used_installation_gives_the_same_once_moved(postgres, home, model, tmp_path):
    model.default = ScriptedInterview()
    async with Club(questionnaires="bfi-short") as club:
        await club.say(HALL, ADMIN, "/edit holmes notes Ours.")
        for text in ("My owl is called Hoots.", "/remember I fear wasps.", "Hello.", "/retry"):
            await club.say(HALL, MARA, text)
        await club.say(HALL, OWNER, "/assess")
        await club.engine.worker.drain()
        await club.router.settled()
        next_ids = club._ids

    async def observe(out, **env):
        recalled = await emorag_json(
            "recall", "holmes", stdin="Watson\nI dread the hound!\n", **env
        )
        await emorag_json("report", "holmes", "--community", HALL.community, "--out", out, **env)
        async with Club(database_url=env.get("EMORAG_DATABASE_URL")) as club:
            club._ids = next_ids
            shown = [await club.say(HALL, MARA, text) for text in ("/why", "/memory owl", "/usage")]
        return recalled, shown, {path.name: path.read_bytes() for path in out.iterdir()}

    before = await observe(tmp_path / "before")
    env = {"EMORAG_DATABASE_URL": postgres.new_database()}
    (moved,) = await emorag_json("move-to-postgres", **env)
    assert moved["rows"]["answers"] >= 20
    assert await observe(tmp_path / "after", **env) == before
    assert "in use" in (await emorag("move-to-postgres", **env)).stderr
    (tmp_path / "more.jsonl").write_text(json.dumps({"text": "A new memory."}))
    (more,) = await emorag_json("import", tmp_path / "more.jsonl", "--into", "holmes", **env)
    assert more["added"] == 1


@pytest.mark.parametrize("mode", ["transaction", "session"])
async def test_the_move_and_play_work_through_pgbouncer(postgres, home, model, mode):
    with pgbouncer(postgres.new_database(), mode) as url:
        (moved,) = await emorag_json("move-to-postgres", EMORAG_DATABASE_URL=url)
        assert moved["rows"]["memories"] > 200
        async with Club(database_url=url) as club:
            rows = await asyncio.gather(
                *(club.engine.database.fetch(f"SELECT $1::int + {n % 5}", n) for n in range(200))
            )
            assert [row[0] for (row,) in rows] == [n + n % 5 for n in range(200)]
            diary = attached(b'{"text": "I keep an owl called Hoots."}')
            await club.say(HALL, ADMIN, "/import into=holmes", attachment=diary)
            await asyncio.gather(*(club.say(dm(p), p, "Hello.") for p in (MARA, NOOR, ADMIN)))
            assert await club.say(HALL, MARA, "What is your owl called?") == "Quite so."
            assert "Hoots" in model.prompt()
            assert len(await club.remembered()) == 5


async def test_libpq_options_work(postgres):
    options = (
        "connect_timeout=5&keepalives=1&keepalives_idle=30&channel_binding=prefer&sslmode=disable"
        "&gssencmode=disable&client_encoding=UTF8&application_name=ours&pgbouncer=true"
        "&options=-c%20work_mem%3D7MB&lock_timeout=9s"
    )
    names = ["application_name", "work_mem", "lock_timeout", "idle_in_transaction_session_timeout"]
    settings = Settings(database_url=f"{postgres.new_database()}?{options}")
    async with open_database(settings) as database, database.transaction() as tx:
        rows = await tx.fetch("SELECT current_setting(name) FROM unnest($1::text[]) name", names)
    assert [row[0] for row in rows] == ["ours", "7MB", "9s", "2min"]


@pytest.mark.parametrize(
    "option",
    [
        *("channel_binding=require", "hostaddr=127.0.0.1", "connect_timeout=soon"),
        *("sslmode=maybe", "sslrootcert=system", "schema=public", "lock_timeout=never"),
    ],
)
async def test_an_option_that_cannot_work_is_named(postgres, option):
    settings = Settings(database_url=f"{postgres.new_database()}?password=hunter22&{option}")
    with pytest.raises(StorageError, match="EMORAG_DATABASE_URL") as raised:
        await open_database(settings).__aenter__()
    assert option.partition("=")[0] in str(raised.value)
    assert "hunter22" not in str(raised.value)


@pytest.fixture
async def impatient(postgres, monkeypatch):
    monkeypatch.setattr("emorag.core.storage.postgres.COMMAND_SECONDS", 2)
    async with open_database(Settings(database_url=postgres.new_database())) as database:
        yield database


async def test_a_command_times_out_and_a_migration_does_not(impatient):
    async def write():
        async with impatient.transaction() as tx:
            await jobs.add(tx, "test", [1])
            await tx.execute("SELECT pg_sleep(500)")

    slow = [*bundled_migrations("postgresql"), "SELECT pg_sleep(3);"]
    *failures, migrated = await asyncio.gather(
        write(),
        impatient.fetch("SELECT pg_sleep(500)"),
        migrate(impatient, slow),
        return_exceptions=True,
    )
    assert [type(failure) for failure in failures] == [StorageError] * 2
    assert all("timed out" in str(failure) for failure in failures)
    assert migrated is None
    assert not await impatient.fetch("SELECT 1 FROM jobs")


async def test_a_frozen_server_is_given_up_on(impatient):
    with pytest.raises(StorageError, match="timed out"):
        async with impatient.transaction() as tx:
            ((process,),) = await tx.fetch("SELECT pg_backend_pid()")
            os.kill(process, signal.SIGSTOP)
            await tx.execute("SELECT 1")
    os.kill(process, signal.SIGCONT)
    assert await impatient.fetch("SELECT 1")
