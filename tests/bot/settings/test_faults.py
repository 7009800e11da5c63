"""Names and lines that can have no effect."""

import re
from pathlib import Path

import pytest

from emorag.bot.settings import load_settings
from emorag.bot.settings.sources import read_sources
from emorag.core.errors import EmoragError
from emorag.core.models.server.providers import OPENAI_URL

ROOT, URL = Path(__file__).parents[3], "http://127.0.0.1:11434/v1"
ANYWHERE = {
    "DISCORD_BOT_TOKEN": "DISCORD_TOKEN",
    "DISCORD_TOKN": "DISCORD_TOKEN",
    "EMORAG_DISCORD_TOKEN": "DISCORD_TOKEN",
    "TELEGRAM_BOT_TOKEN": "TELEGRAM_TOKEN",
    "BOT_TOKEN": "DISCORD_TOKEN or TELEGRAM_TOKEN",
    "EMORAG_USER_DAILY_TOKEN": "EMORAG_USER_DAILY_TOKENS",
    "USER_DAILY_TOKENS": "EMORAG_USER_DAILY_TOKENS",
    "EMORAG_OWNER": "EMORAG_OWNERS",
    "EMORGA_OWNERS": "EMORAG_OWNERS",
    "EMORAG_PORT": "EMORAG_WEB_PORT",
    "OPENAI_API_BASE": "OPENAI_BASE_URL",
    "EMORAG_BASE_URL": "OPENAI_BASE_URL",
    "OPENAI_KEY": "OPENAI_API_KEY",
    "OPENAI_MODEL": "EMORAG_MODEL",
}
IN_A_FILE = {"MODEL": "EMORAG_MODEL", "OWNER_ID": "EMORAG_OWNERS", "discord-token": "DISCORD_TOKEN"}


def faults():
    return [fault.message for fault in read_sources().faults]


@pytest.mark.parametrize(("typed", "meant"), (ANYWHERE | IN_A_FILE).items())
def test_a_wrong_name_in_the_file_gets_a_hint(dotenv, typed, meant):
    dotenv(f"# mine\n\n{typed}=hunter22")
    assert faults() == [f".env, line 3: {typed} is not a setting. Did you mean {meant}?"]


@pytest.mark.parametrize(("typed", "meant"), ANYWHERE.items())
def test_a_wrong_name_in_the_environment_gets_a_hint(monkeypatch, typed, meant):
    monkeypatch.setenv(typed, "hunter22")
    assert faults() == [f"In the environment: {typed} is not a setting. Did you mean {meant}?"]


def test_other_programs_names_are_no_fault(dotenv, monkeypatch):
    deployment = (ROOT / "compose.yaml").read_text() + (ROOT / "deploy/emorag.service").read_text()
    names = {*re.findall(r"\b[A-Z]+_[A-Z_]+(?=[=:}])", deployment), "HF_TOKEN", "https_proxy", "TZ"}
    assert {"POSTGRES_PASSWORD", "HF_HOME", "OLLAMA_HOST"} < names
    dotenv("".join(f"{name}=1\n" for name in names) + "MINE=x\nEMORAG_MODEL=${MINE}")
    for name in ("PORT", "MODEL", "DATABASE_URL", "LOG_LEVEL", "EMORAG_SERVICE_HOST"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("OPENAI_API_BASE", "for another program, as the right name is set too")
    assert faults() == []


@pytest.mark.parametrize(
    "line",
    [
        "DISCORD_TOKEN hunter22x",
        "DISCORD_TOKEN: hunter22x",
        "DISCORD_TOKEN:hunter22x==",
        'DISCORD_TOKEN="hunter22x',
        "hunter22x",
        "hunter22x==",
        "COLOUR=hunter22x",
    ],
)
def test_a_line_is_named_by_its_number_and_the_rest_is_read(dotenv, line):
    dotenv(f'EMORAG_MODELS="a\nb"\n\n{line}\nEMORAG_MODEL="m"\n')
    (fault,) = faults()
    assert fault.startswith(".env, line 4") and "hunter" not in fault
    assert load_settings().model == "m"


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{name}={URL}"
            for name in ("OPENAI_API_BASE", "OPENAI_BASE_ULR", "BASE_URL", "LLM_URL")
        ),
        f"OPENAI_BASE_URL: {URL}",
        f"setx OPENAI_BASE_URL {URL}",
        f'OPENAI_BASE_URL="{URL}',
        f"OPENAI_BASE_URL=\n{URL}",
        "OPENAI_API_BASE=https://api.openai.com.proxy.test/v1",
    ],
)
def test_a_key_is_kept_from_the_wrong_server(dotenv, line):
    dotenv(f"{line}\nOPENAI_API_KEY=not-a-key\nEMORAG_MODEL=x")
    with pytest.raises(EmoragError, match=r"\.env, line \d.*Nothing was sent"):
        load_settings()


@pytest.mark.parametrize(
    ("lines", "server"),
    [
        (f"OPENAI_API_BASE={URL}", None),
        (f"OPENAI_API_BASE={OPENAI_URL}\nOPENAI_API_KEY=k", OPENAI_URL),
        (f"OPENAI_API_BASE=http://old.test\nOPENAI_BASE_URL={URL}\nOPENAI_API_KEY=k", URL),
        ("SENTRY_DSN=https://errors.test/1\nOPENAI_API_KEY=k", OPENAI_URL),
    ],
)
def test_a_fault_that_misleads_no_key_stops_nothing(dotenv, lines, server):
    dotenv(lines)
    assert len(faults()) == 1
    assert load_settings().main_server == server
