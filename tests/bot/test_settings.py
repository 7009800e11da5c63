import re
from pathlib import Path

import pytest

from emorag.bot.settings import Settings, load_settings
from emorag.core.errors import EmoragError

EXAMPLE = (Path(__file__).parents[2] / ".env.example").read_text()


def test_every_problem_is_reported_at_once_without_secrets(monkeypatch):
    wrong = {
        "EMORAG_OWNERS": "12345",
        "EMORAG_STRATEGY": "best",
        "EMORAG_USER_RATE_LIMIT": "lots",
        "OPENAI_BASE_URL": "localhost:11434",
        "DISCORD_TOKEN": "Bot hunter2hunter2",
    }
    for name, value in wrong.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(EmoragError) as raised:
        load_settings()
    message = str(raised.value)
    assert all(name in message for name in wrong)
    assert "hunter2" not in message
    assert "\n" not in message


def test_a_dotenv_saved_on_windows_is_read(tmp_path, monkeypatch):
    text = 'EMORAG_OWNERS="Discord:1, telegram: -2"\r\n\r\nemorag_strategy = S-C \r\n'
    (tmp_path / ".env").write_bytes(text.encode("utf-8-sig"))
    monkeypatch.chdir(tmp_path)
    settings = load_settings()
    assert (settings.owners, settings.strategy) == ({"discord:1", "telegram:-2"}, "s-c")


def test_the_example_names_every_setting_with_its_default(tmp_path):
    listed = set(re.findall(r"^#?([A-Z_]+)=", EXAMPLE, re.MULTILINE))
    fields = Settings.model_fields.items()
    known = {field.validation_alias or f"EMORAG_{name.upper()}" for name, field in fields}
    assert listed == known
    (tmp_path / "all").write_text(re.sub(r"(?m)^#(?=[A-Z_]+=)", "", EXAMPLE))
    assert Settings(_env_file=tmp_path / "all") == Settings()
