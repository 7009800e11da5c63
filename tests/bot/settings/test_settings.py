import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.bot.settings import MODEL_SETTINGS, Settings, load_settings, saved
from emorag.bot.settings.model import NAMES
from emorag.bot.settings.saved import Saved, SavedModel
from emorag.bot.settings.sources import read_sources
from emorag.bot.settings.values import parse_extra_body
from emorag.core.errors import EmoragError

EXAMPLE = (Path(__file__).parents[3] / ".env.example").read_text()


def test_every_problem_is_reported_at_once_without_secrets(monkeypatch):
    wrong = {
        "EMORAG_OWNERS": "@mara",
        "EMORAG_STRATEGY": "best",
        "EMORAG_USER_RATE_LIMIT": "lots",
        "OPENAI_BASE_URL": "localhost:11434",
        "DISCORD_TOKEN": "hunter2 hunter2",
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


def test_the_example_names_every_setting_with_its_default(dotenv):
    listed = set(re.findall(r"^#?([A-Z_]+)=", EXAMPLE, re.MULTILINE))
    assert listed == NAMES.keys()
    dotenv(re.sub(r"(?m)^#(?=[A-Z_]+=)", "", EXAMPLE))
    assert dict(load_settings()) == dict(Settings(web_port=8470))
    assert not read_sources().faults


@pytest.mark.parametrize(
    "written",
    [
        '{"effort": "low", "top_p": 0.9, "stop": ["a, b"], "think": false}',
        'effort=low, top_p = .9,stop=["a, b"], think=False,',
        "{“effort”: “low”, “top_p”: 0.9, “stop”: [“a, b”], “think”: false}",
    ],
)
def test_extra_fields_are_read_in_both_forms(dotenv, written):
    dotenv(f"EMORAG_EXTRA_BODY={written}\n")
    expected = {"effort": "low", "top_p": 0.9, "stop": ["a, b"], "think": False}
    assert load_settings().extra_body == expected


@pytest.mark.parametrize("written", ["[1]", "{oops", "low", "a=", "a=1 b=2", "a=nan", "model=x"])
def test_wrong_extra_fields_are_named(monkeypatch, written):
    monkeypatch.setenv("EMORAG_EXTRA_BODY", written)
    with pytest.raises(EmoragError, match="EMORAG_EXTRA_BODY"):
        load_settings()


VALUES = st.none() | st.integers() | st.text() | st.lists(st.text(), max_size=2)


@given(st.dictionaries(st.text("abc_", min_size=1), VALUES))
def test_any_json_value_can_follow_a_name(fields):
    written = ", ".join(f"{name}={json.dumps(value)}" for name, value in fields.items())
    assert parse_extra_body(written) == fields


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("EMORAG_HOME", str(tmp_path))
    model = SavedModel(url="http://saved.test/v1", key="saved-key", name="saved")
    saved.write(tmp_path, Saved(model=model, tokens={"discord": "saved-d", "telegram": "saved-t"}))
    return tmp_path / saved.FILE_NAME


def test_saved_choices_fill_what_the_example_leaves_empty(chosen, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(f"{EXAMPLE}\nTELEGRAM_TOKEN=given-t\n")
    monkeypatch.chdir(tmp_path)
    settings = load_settings()
    assert (settings.main_server, settings.model) == ("http://saved.test/v1", "saved")
    assert sorted(settings.secrets) == ["given-t", "saved-d", "saved-key"]
    assert settings.defaults.tuning.context_tokens == 8192
    assert settings.with_saved(Saved()).secrets == ["given-t"]


@pytest.mark.parametrize("name", MODEL_SETTINGS)
def test_a_model_is_never_mixed_from_two_sources(chosen, monkeypatch, name):
    monkeypatch.setenv(name, "http://given.test/v1")
    settings, given = load_settings(), Settings()
    assert settings.defaults == given.defaults
    assert settings.openai_api_key == given.openai_api_key


@pytest.mark.parametrize("text", ["", "[]", '{"model": {"url": "x", "key": "hunter22"}}'])
def test_a_damaged_file_is_named(chosen, text):
    chosen.write_text(text)
    with pytest.raises(EmoragError, match=r"settings\.json is damaged"):
        load_settings()
