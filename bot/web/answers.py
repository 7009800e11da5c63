"""Answers to a form: lines of JSON, of which the last says how it ended."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from aiohttp import web

Result = TypeVar("Result")
News = TypeVar("News")
Event = Mapping[str, object]
_TYPE = "application/x-ndjson"
_PAUSE_SECONDS = 0.05


class Answer:
    def __init__(self, request: web.Request) -> None:
        self._request = request
        self._stream: web.StreamResponse | None = None

    async def send(self, event: Event) -> None:
        """A browser that has gone is no error: the work goes on."""
        with suppress(ConnectionError):
            if self._stream is None:
                # The header asks nginx to pass each line on as it comes.
                headers = {"Content-Type": _TYPE, "X-Accel-Buffering": "no"}
                self._stream = web.StreamResponse(headers=headers)
                await self._stream.prepare(self._request)
            await self._stream.write(_line(event))

    async def end(self, event: Event, status: int = 200) -> web.StreamResponse:
        if self._stream is None:
            return web.Response(body=_line(event), status=status, content_type=_TYPE)
        await self.send(event)
        return self._stream


class GrowingReply:
    """Hears of a reply as it is written. `read` gives the text so far."""

    def __init__(self) -> None:
        self.read: Callable[[], str] = str

    def __call__(self, _scene: object, _character: object, read: Callable[[], str]) -> None:
        self.read = read


async def following(
    work: Awaitable[Result],
    latest: Callable[[], News | None],
    send: Callable[[News], Awaitable[None]],
) -> Result:
    """Sends `latest()` whenever it has changed, until the work is done."""
    task, sent = asyncio.ensure_future(work), None
    try:
        while not (await asyncio.wait([task], timeout=_PAUSE_SECONDS))[0]:
            if (news := await asyncio.to_thread(latest)) and news != sent:
                await send(sent := news)
    finally:
        task.cancel()
        await asyncio.wait([task])
    return task.result()


def _line(event: Event) -> bytes:
    return json.dumps(event).encode() + b"\n"
