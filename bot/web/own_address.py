"""Keeps the bot from taking its own API for a model server."""

import asyncio
import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from emorag.bot.settings import Settings
from emorag.bot.settings.origins import as_set
from emorag.core.errors import EmoragError

_PORTS = {"http": 80, "https": 443}


async def refuse_own_address(settings: Settings) -> None:
    if url := await find_own_address(settings):
        host, port = _host_and_port(url)
        setting = "OPENAI_BASE_URL" if url == settings.main_server else "that model's setting"
        advice = (
            f"{host}:{port} is this bot's own address, so it would be calling itself. "
            f"Correct {setting}, so that it names a model's server."
        )
        raise EmoragError(as_set(settings, advice))


async def find_own_address(settings: Settings) -> str | None:
    defaults = settings.defaults
    urls = filter(None, (*defaults.servers, *defaults.media_servers.values()))
    for url in urls if settings.web_port else ():
        host, port = _host_and_port(url)
        is_public = (host, port) == _host_and_port(settings.web_url or "")
        if is_public or (
            port == settings.web_port and await asyncio.to_thread(_is_here, host, settings)
        ):
            return url
    return None


def _host_and_port(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or _PORTS.get(parts.scheme, 0)


def _is_here(host: str, settings: Settings) -> bool:
    """Whether the name leads to an address that the web app listens on."""
    ours, theirs = _addresses(settings.web_host), _addresses(host)
    if any(ipaddress.ip_address(each).is_unspecified for each in ours):
        return any(map(_can_bind, theirs))
    # A connection to 0.0.0.0 arrives at the loopback address.
    return not ours.isdisjoint("127.0.0.1" if each == "0.0.0.0" else each for each in theirs)


def _addresses(host: str) -> set[str]:
    with suppress(OSError, UnicodeError):
        return {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
    return set()


def _can_bind(address: str) -> bool:
    """Only this machine's own addresses can be bound. Nothing is sent."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.bind((address, 0))
        return True
    return False
