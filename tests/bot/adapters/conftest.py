import pytest

from emorag.bot.adapters import tasks
from emorag.bot.adapters.discord import client
from emorag.bot.adapters.telegram import polling
from tests.bot.adapters.harness import RecordingHost, serving


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(tasks, "START_PAUSES", (0.01, 0.01))
    monkeypatch.setattr(polling, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(client, "STORAGE_PAUSE", 0.01)


@pytest.fixture
def host():
    return RecordingHost()


@pytest.fixture
async def adapter(server, host, short_pauses):
    async with serving(server, host) as adapter:
        yield adapter
