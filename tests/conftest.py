import asyncio
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import settings as hypothesis_settings

from emorag.bot.app import open_database, open_engine
from emorag.bot.settings import Settings
from emorag.core.importing.bundled import install_bundled
from emorag.core.storage.transfer import transfer
from tests.loopback.discord import DiscordLoopback
from tests.loopback.media import MediaServer
from tests.loopback.openai import ModelServer
from tests.loopback.telegram import TelegramLoopback
from tests.support.club import Club
from tests.support.postgres import Postgres, find_programs

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_real_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("EMORAG_", "OPENAI_", "DISCORD_", "TELEGRAM_")):
                patch.delenv(name)
        patch.setenv("EMORAG_HOME", str(tmp_path_factory.mktemp("no-saved-settings")))
        patch.chdir(tmp_path_factory.mktemp("no-dotenv"))
        yield


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    """Writes the `.env` that commands find."""
    monkeypatch.chdir(tmp_path)
    return lambda text, encoding="utf-8": (tmp_path / ".env").write_bytes(text.encode(encoding))


@pytest.fixture(scope="session")
def seeded_home(tmp_path_factory):
    """A data folder with the bundled characters, embedded once for the whole run."""
    home = tmp_path_factory.mktemp("seeded")

    async def seed():
        async with open_engine(Settings(home=home)) as engine:
            await install_bundled(engine.database, engine.importer)

    asyncio.run(seed())
    return home


@pytest.fixture
def home(seeded_home, tmp_path, monkeypatch):
    home = shutil.copytree(seeded_home, tmp_path / "home")
    monkeypatch.setenv("EMORAG_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def postgres():
    programs = find_programs()
    if programs is None:
        missing = pytest.fail if "POSTGRES_BIN" in os.environ else pytest.skip
        missing("No PostgreSQL with pgvector was found. Point POSTGRES_BIN at its bin folder.")
    with Postgres(programs) as server:
        yield server


@pytest.fixture
def on_postgres(postgres, home, monkeypatch):
    """Moves the test's data folder to a new PostgreSQL database, and makes that the setting."""
    moved = Settings(database_url=postgres.new_database())

    async def move():
        async with open_database(Settings()) as old, open_database(moved) as new:
            await transfer(old, new)

    with ThreadPoolExecutor() as elsewhere:
        elsewhere.submit(asyncio.run, move()).result()
    monkeypatch.setenv("EMORAG_DATABASE_URL", moved.database_url.get_secret_value())


@pytest.fixture(params=["sqlite", "postgresql"])
def dialect(request, home):
    """Runs a test on both databases. Ask for it before `club` or `engine`."""
    if request.param == "postgresql":
        request.getfixturevalue("on_postgres")
    return request.param


@pytest.fixture
async def idle_clock(monkeypatch):
    """The loop's clock runs only while it has nothing to do, so load cannot cause a time-out."""
    loop = asyncio.get_running_loop()
    now, select = loop.time(), loop._selector.select

    def wait(timeout):
        nonlocal now
        if ready := select(0):
            return ready
        began, ready = time.monotonic(), select(timeout)
        waited = time.monotonic() - began
        now += waited if timeout is None else min(waited, timeout)
        return ready

    monkeypatch.setattr(loop._selector, "select", wait)
    monkeypatch.setattr(loop, "time", lambda: now)


@pytest.fixture
async def model(monkeypatch):
    async with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
async def media():
    async with MediaServer() as server:
        yield server


@pytest.fixture
async def engine(home, model):
    async with open_engine(Settings()) as engine:
        yield engine


@pytest.fixture
async def club(home, model):
    async with Club() as club:
        yield club


@pytest.fixture
async def platforms():
    async with DiscordLoopback() as discord, TelegramLoopback() as telegram:
        yield discord, telegram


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
