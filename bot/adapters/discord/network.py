"""Sends Discord's connections through the proxy that the environment names.

The library takes one proxy for every address, while NO_PROXY may exempt just some of them. All its
requests share a connector, so the choice is made there.
"""

import asyncio
import base64
import urllib.request
from contextlib import suppress
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from emorag.bot.adapters import certificates

_SCHEMES = ("http", "https")


class Connector(aiohttp.TCPConnector):
    def __init__(self) -> None:
        super().__init__(limit=0, ssl=certificates.trusted())
        self._proxies = urllib.request.getproxies()

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **options: Any) -> Connection:
        if proxy := await self._proxy_for(req.url):
            # aiohttp hands this header to the proxy alone. In the address it would reach logs.
            login = base64.b64encode(f"{proxy.user}:{proxy.password or ''}".encode()).decode()
            headers = {"Authorization": f"Basic {login}"} if proxy.user else None
            req.update_proxy(proxy.with_user(None), None, headers)
        return await super().connect(req, *args, **options)

    async def _proxy_for(self, url: URL) -> URL | None:
        kind = url.scheme.replace("ws", "http")
        address, host = self._proxies.get(kind), f"{url.host}:{url.port}"
        # On macOS and Windows, the system's list of exceptions can take a DNS look-up.
        if not address or await asyncio.to_thread(urllib.request.proxy_bypass, host):
            return None
        with suppress(ValueError):
            proxy = URL(address if "://" in address else f"http://{address}")
            if proxy.scheme in _SCHEMES and proxy.host:
                return proxy
        raise aiohttp.ClientConnectionError(f"{kind.upper()}_PROXY must be like http://host:port")
