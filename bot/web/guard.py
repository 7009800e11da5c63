"""Keeps other sites out, and tells the browser to load nothing from them."""

import ipaddress
from urllib.parse import urlsplit

from aiohttp import web

from emorag.bot.settings import Settings
from emorag.core.text.language import say

LOOPBACK = ("localhost", "127.0.0.1", "::1")
# No site can own a name that ends so.
_FROM_A_CONTAINER = "host.docker.internal"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; media-src blob:; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def refusal(request: web.Request, settings: Settings) -> str | None:
    """Returns why the request is refused, or None. No proxy's header is believed."""
    host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
    if not _is_our_host(host, settings):
        return say("This is not an address of the bot. Its owner can set EMORAG_WEB_URL to it.")
    ours = (f"http://{host}", f"https://{host}", (settings.web_url or "").lower() or None)
    # A link from another site may open a page, and nothing else may come from there.
    foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
    if (origin is not None and origin.lower() not in ours) or (foreign and request.method != "GET"):
        return say("Requests from other sites are refused.")
    return None


def _is_our_host(host: str, settings: Settings) -> bool:
    """Any site can point its own name at this machine, so names are checked."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        public = urlsplit(settings.web_url or "").hostname
        if name in (*LOOPBACK, _FROM_A_CONTAINER, settings.web_host, public):
            return "@" not in host
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return settings.web_host not in LOOPBACK


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["Server"] = "emorag"
