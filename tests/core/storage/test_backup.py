import asyncio
import time

from emorag.bot import app
from emorag.bot.settings import Settings
from emorag.core.actions.admin.maintenance import remove_expired
from emorag.core.storage.migrate import bundled_migrations
from tests.support.cli import emorag, emorag_json
from tests.support.club import HALL, MARA, Club


async def test_a_backup_made_during_play_restores_over_a_ruined_database(home, model, tmp_path):
    async with Club() as club:
        await club.say(HALL, MARA, "Before.")
        talk = asyncio.gather(*(club.say(HALL, MARA, f"During {n}.") for n in range(5)))
        await emorag_json("backup", tmp_path / "copy.db")
        await talk
        await club.say(HALL, MARA, "After.")
        assert "Stop the bot" in (await emorag("restore", tmp_path / "copy.db")).stderr
    (home / "emorag.db").write_bytes(b"ruined" * 1000)

    (result,) = await emorag_json("restore", tmp_path / "copy.db")
    assert "before-restore" in result["replaced"]
    async with Club() as club:
        await club.router.settled()
        texts = [text for text, _ in await club.remembered()]
    assert texts == ["Before.", *(f"During {n}." for n in range(len(texts) - 1))]


async def test_nothing_is_overwritten_by_a_backup_or_by_a_bad_restore(home, tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database. " * 100)
    before = (home / "emorag.db").read_bytes()
    assert "exists" in (await emorag("backup", tmp_path / "notes.txt")).stderr
    for name in ("notes.txt", "missing.db"):
        assert "not a readable emorag backup" in (await emorag("restore", tmp_path / name)).stderr
    assert (home / "emorag.db").read_bytes() == before


async def test_an_upgrade_takes_a_backup_first(home, monkeypatch):
    current = bundled_migrations("sqlite")
    monkeypatch.setattr(app, "bundled_migrations", lambda _: [*current, "DROP TABLE audit;"])
    async with app.open_database(Settings()):
        pass
    monkeypatch.undo()
    (copy,) = (home / "backups").glob(f"schema-{len(current)}-*.db")
    await emorag_json("restore", copy, EMORAG_HOME=str(home))
    async with app.open_database(Settings(home=home)) as database:
        assert await database.fetch("SELECT * FROM audit") == []


async def test_the_bots_own_copies_expire_and_other_backups_stay(home, model, monkeypatch):
    (mine,) = await emorag_json("backup")
    await emorag_json("restore", mine["file"])
    current = bundled_migrations("sqlite")
    monkeypatch.setattr(app, "bundled_migrations", lambda _: [*current, "SELECT 1;"])
    async with Club() as club:
        now, kept = time.time(), []
        for days in (13, 15):
            monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
            await remove_expired(club.engine)
            kept.append({path.name.split("-")[0] for path in (home / "backups").iterdir()})
    assert kept == [{"emorag", "before", "schema"}, {"emorag"}]
