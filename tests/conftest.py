import asyncio
import os
import shutil

import pytest
from hypothesis import settings as hypothesis_settings

from emorag.bot.app import open_engine
from emorag.bot.settings import Settings
from emorag.core.cast.bundled import install_bundled
from tests.loopback.discord import DiscordLoopback
from tests.loopback.openai import ModelServer
from tests.loopback.telegram import TelegramLoopback
from tests.support.club import Club

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_real_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("EMORAG_", "OPENAI_", "DISCORD_", "TELEGRAM_")):
                patch.delenv(name)
        patch.chdir(tmp_path_factory.mktemp("no-dotenv"))
        yield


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


@pytest.fixture
async def model(monkeypatch):
    async with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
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
