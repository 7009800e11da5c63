import json
import logging

from emorag.bot.logs import configure_logging
from emorag.bot.settings import Settings


def test_json_logs_hold_neither_secrets_nor_what_an_error_quotes(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logging(Settings(log_format="json", OPENAI_API_KEY="sk-hunter22"), service=True)
    said = "my owl is " + "Hoots"
    try:
        raise ValueError(said)
    except ValueError:
        logging.getLogger("emorag.test").exception("The key sk-hunter22 failed")
    entry = json.loads(capsys.readouterr().err)
    assert (entry["level"], entry["message"]) == ("ERROR", "The key [secret] failed")
    assert entry["error"].endswith("ValueError")
    assert "Hoots" not in entry["error"]
