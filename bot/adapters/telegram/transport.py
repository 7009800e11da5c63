"""Carries the library's requests over aiohttp.

Its default, httpx, walks every pooled connection for every request, which with a hundred busy
chats took half of the event loop's time.
"""

import urllib.request
from typing import Any

import aiohttp
from telegram.error import NetworkError, TimedOut
from telegram.request import BaseRequest, RequestData

from emorag.bot.adapters import certificates

# A send that times out may still have arrived, and Telegram cannot drop the repeat: be patient.
_READ_SECONDS = 30
_CONNECT_SECONDS = 5


class Transport(BaseRequest):
    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=certificates.trusted()), trust_env=_uses_proxy()
        )

    @property
    def read_timeout(self) -> float:
        return _READ_SECONDS

    async def initialize(self) -> None:
        """The session opens connections as it needs them."""

    async def shutdown(self) -> None:
        await self._session.close()

    async def do_request(
        self,
        url: str,
        method: str,
        request_data: RequestData | None = None,
        read_timeout: Any = None,
        write_timeout: Any = None,
        connect_timeout: Any = None,
        pool_timeout: Any = None,
    ) -> tuple[int, bytes]:
        if self._session.closed:
            raise NetworkError("the connection is closed")
        seconds = read_timeout if isinstance(read_timeout, int | float) else _READ_SECONDS
        timeout = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=seconds)
        form = _form(request_data) if request_data else None
        try:
            async with self._session.request(method, url, data=form, timeout=timeout) as response:
                return response.status, await response.read()
        except TimeoutError:
            raise TimedOut from None
        except aiohttp.ClientError as error:
            # Its own words can hold the address, and so the token.
            raise NetworkError(type(error).__name__) from None


def _uses_proxy() -> bool:
    """Asking the environment costs a thread hop per request, so only where it can matter."""
    return bool({"http", "https"} & urllib.request.getproxies().keys())


def _form(request_data: RequestData) -> aiohttp.FormData:
    form = aiohttp.FormData(request_data.json_parameters, quote_fields=False)
    for field, (name, content, media_type) in request_data.multipart_data.items():
        form.add_field(field, content, filename=name, content_type=media_type)
    return form
