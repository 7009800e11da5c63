import pytest

from emorag.core.storage.migrate import bundled_migrations, migrate
from emorag.core.storage.sqlite import SqliteDatabase


@pytest.fixture
async def database(tmp_path):
    database = await SqliteDatabase.open(tmp_path / "test.db")
    await migrate(database, bundled_migrations("sqlite"))
    yield database
    await database.close()


@pytest.fixture
def panel(model, monkeypatch):
    """Models `a` and `b` on the loopback server, each answering with its step in the result."""
    monkeypatch.setenv("EMORAG_NEGOTIATORS", "a,b")
    steps = {"scripted": "Quite so."}

    def respond(body):
        explains = body["messages"][0]["content"].startswith("Explain")
        return f"So {body['model']} thinks." if explains else steps[body["model"]]

    model.default = respond
    return steps
