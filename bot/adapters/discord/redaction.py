"""Keeping the tokens of webhooks and interactions out of logs."""

import logging
import re

_TOKEN = re.compile(r"""(/(?:webhooks|interactions)/\d+/|['"]token['"]: ?['"])[^/\s?'"]+""")


def redact(text: str) -> str:
    return _TOKEN.sub(r"\1<token>", text)


def guard_logs() -> None:
    """The library logs addresses and whole payloads."""
    for name in ("discord.http", "discord.gateway", "discord.webhook.async_"):
        logging.getLogger(name).addFilter(_redact_record)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    return True
