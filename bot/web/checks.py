"""What `emorag doctor` reports about the web app."""

import asyncio
import errno
from urllib.parse import urlsplit

import aiohttp

from emorag.bot.mail.adapter import Finding
from emorag.bot.settings import Settings
from emorag.bot.web.guard import LOOPBACK

_SECONDS = 10


async def check(settings: Settings) -> list[Finding]:
    """Nothing here is fatal, because the bot runs without the web app."""
    if not settings.web_port:
        return [Finding("Web app", False, "off. Set EMORAG_WEB_PORT to serve it", fatal=False)]
    return [await _listening(settings), _reach(settings)]


async def _listening(settings: Settings) -> Finding:
    host, port, address = settings.web_host, settings.web_port, settings.web_address
    try:
        (await asyncio.get_running_loop().create_server(asyncio.Protocol, host, port or 0)).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            fault = f"cannot listen on {host}:{port} ({error.strerror}). Check EMORAG_WEB_HOST"
        elif await _is_ours(settings):
            return Finding("Web app", True, f"running at {address}. To log in: emorag login")
        else:
            fault = f"another program is using port {port}. Change EMORAG_WEB_PORT"
        return Finding("Web app", False, fault, fatal=False)
    return Finding("Web app", True, f"`emorag run` will serve it at {address}")


async def _is_ours(settings: Settings) -> bool:
    local = settings.model_copy(update={"web_url": None}).web_address
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_SECONDS)) as session,
            session.get(f"{local}/login", allow_redirects=False) as answer,
        ):
            return answer.headers.get("Server") == "emorag"
    except (aiohttp.ClientError, TimeoutError):
        return False


def _reach(settings: Settings) -> Finding:
    address, subject = urlsplit(settings.web_address or ""), "Web links"
    if address.hostname in LOOPBACK:
        advice = "open only on this machine. For players, set EMORAG_WEB_URL to an HTTPS address"
        return Finding(subject, settings.web_host in LOOPBACK, advice, fatal=False)
    if address.scheme != "https":
        advice = "are not HTTPS, so others on the network can read log-ins. Use a reverse proxy"
        return Finding(subject, False, advice, fatal=False)
    return Finding(subject, True, f"lead to {settings.web_address}")
