"""Logging to stderr, with secrets blanked out."""

import logging
from collections.abc import Sequence

from emorag.bot.settings import Settings

# At lower levels these write URLs with tokens in them, or whole messages.
_TALKATIVE = ("httpx", "httpx2", "httpcore", "openai", "telegram", "discord", "aiosqlite")
_SHORTEST_SECRET = 6


def redact(text: str, secrets: Sequence[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[secret]")
    return text


class _Redacting(logging.Formatter):
    def __init__(self, pattern: str, secrets: Sequence[str]) -> None:
        super().__init__(pattern)
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record), self._secrets)


def configure_logging(settings: Settings, service: bool) -> None:
    handler = logging.StreamHandler()
    pattern = "%(asctime)s %(levelname)s %(message)s" if service else "%(message)s"
    handler.setFormatter(_Redacting(pattern, settings.secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("emorag").setLevel(settings.log_level.upper())
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)
    # The final failure is reported once; each retry on the way is noise.
    logging.getLogger("stamina").setLevel(logging.ERROR)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
