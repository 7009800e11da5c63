"""Discord's failures in words for the operator, and without the tokens of webhooks."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from emorag.bot.mail.adapter import UndeliverableError
from emorag.core.errors import PlatformError

FAILURES = (discord.DiscordException, aiohttp.ClientError, OSError)

BAD_TOKEN = (
    "Discord rejected DISCORD_TOKEN. Make a new one at "
    "https://discord.com/developers/applications under Bot > Reset Token."
)
INTENT_OFF = (
    "Discord's Message Content Intent is off, so the bot reads only DMs, @mentions and slash "
    "commands. Switch it on at https://discord.com/developers/applications under "
    "Bot > Privileged Gateway Intents, then restart."
)
NETWORK_ADVICE = (
    "Check the network, and EMORAG_DISCORD_API_URL and EMORAG_DISCORD_GATEWAY_URL if they are set."
)
_TOKEN = re.compile(r"""(/(?:webhooks|interactions)/\d+/|['"]token['"]: ?['"])[^/\s?'"]+""")


def describe(error: Exception) -> str:
    """One short line, although a proxy may answer with a whole page."""
    return " ".join(redact(str(error)).split())[:200] or type(error).__name__


def _send_failure(error: Exception) -> PlatformError:
    if isinstance(error, discord.HTTPException) and error.status in (400, 403, 404):
        return UndeliverableError(f"Discord refused the message: {describe(error)}")
    return PlatformError(f"Could not send to Discord: {describe(error)}")


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        raise _send_failure(error) from None


def redact(text: str) -> str:
    return _TOKEN.sub(r"\1<token>", text)


def guard_logs() -> None:
    """The library logs addresses and whole payloads."""
    for name in ("discord.http", "discord.gateway", "discord.webhook.async_"):
        logging.getLogger(name).addFilter(_redact_record)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    return True
