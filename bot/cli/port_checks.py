"""Whether the ports that `emorag run` cannot do without are free, for `emorag doctor`."""

import asyncio
import errno
from collections.abc import Callable
from typing import NamedTuple

import aiohttp

from emorag.bot.mail.adapter import Finding
from emorag.bot.settings import Settings
from emorag.bot.settings.model import local_address

_SECONDS = 10


class _Listener(NamedTuple):
    subject: str
    prefix: str
    host: str
    port: int | None
    is_ours: Callable[[int, str], bool]
    """Judges the status and text that a running bot would give for /metrics."""


async def check(settings: Settings) -> list[Finding]:
    has_webhook = settings.telegram_token and settings.telegram_webhook_url
    listeners = (
        _Listener(
            "Monitor",
            "EMORAG_MONITOR",
            settings.monitor_host,
            settings.monitor_port,
            lambda _, text: "emorag_" in text,
        ),
        _Listener(
            "Telegram webhook",
            "EMORAG_TELEGRAM_WEBHOOK",
            settings.telegram_webhook_host,
            settings.telegram_webhook_port if has_webhook else None,
            lambda status, _: status == 405,
        ),
    )
    findings, taken = [], {(settings.web_host, settings.web_port): "EMORAG_WEB"}
    for each in (listener for listener in listeners if listener.port):
        if (first := taken.setdefault((each.host, each.port), each.prefix)) == each.prefix:
            findings.append(Finding(each.subject, *await _try(each)))
        else:
            fault = f"{each.prefix}_PORT is the same as {first}_PORT. Change one"
            findings.append(Finding(each.subject, False, fault))
    return findings


async def _try(listener: _Listener) -> tuple[bool, str]:
    _, prefix, host, port, _ = listener
    try:
        (await asyncio.get_running_loop().create_server(asyncio.Protocol, host, port or 0)).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            cure = f"Check {prefix}_HOST and {prefix}_PORT"
            return False, f"cannot listen on {host}:{port} ({error.strerror}). {cure}"
        if await _is_running(listener):
            return True, f"running on {host}:{port}"
        return False, f"another program is using port {port}. Change {prefix}_PORT"
    return True, f"`emorag run` will listen on {host}:{port}"


async def _is_running(listener: _Listener) -> bool:
    url = f"{local_address(listener.host, listener.port or 0)}/metrics"
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_SECONDS)) as session,
            session.get(url, allow_redirects=False) as answer,
        ):
            return listener.is_ours(answer.status, await answer.text(errors="replace"))
    except (aiohttp.ClientError, TimeoutError):
        return False
