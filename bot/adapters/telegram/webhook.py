"""Updates that Telegram pushes, so that several processes can share them behind one address.

Telegram repeats an update until it is answered with 200, so that answer is the acknowledgement.
"""

import asyncio
import hmac
import json
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from aiohttp import web
from telegram.error import BadRequest, InvalidToken, RetryAfter, TelegramError

from emorag.bot.adapters.tasks import UnreachableError, reach
from emorag.bot.adapters.telegram import api
from emorag.core.errors import PlatformError, StorageError

log = logging.getLogger(__name__)

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
MAX_BODY_BYTES = 2**20
_SHUTDOWN_SECONDS = 1.0


@dataclass(frozen=True)
class Webhook:
    url: str
    """The public address. Its path is served on `host` and `port`."""
    secret: str = field(repr=False)
    host: str
    port: int


class Receiver:
    def __init__(
        self, bot: api.Bot, webhook: Webhook, handle: Callable[[dict[str, Any]], Awaitable[None]]
    ) -> None:
        # An empty secret would let in every request that has no header.
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", webhook.secret):
            raise PlatformError(
                "Telegram's webhook secret must be 1 to 256 characters of A-Z, a-z, 0-9, _ and -."
            )
        self._bot = bot
        self._webhook = webhook
        self._path = unquote(urlsplit(webhook.url).path) or "/"
        self._handle = handle
        self._stopped = False
        self._in_hand = 0
        self._idle = asyncio.Event()
        self._idle.set()

    async def run(self) -> None:
        """Serves until cancelled. The webhook stays set, for other processes and the next start."""
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_post("/{path:.*}", self._answer)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS)
        await runner.setup()
        try:
            await self._listen(runner)
            await reach("Telegram", api.NETWORK_ADVICE, self._register)
            await asyncio.Event().wait()
        finally:
            self._stopped = True
            await runner.cleanup()

    async def stop(self) -> None:
        """Lets the updates in hand finish. Later ones are refused, and so stay with Telegram."""
        self._stopped = True
        await self._idle.wait()

    async def _listen(self, runner: web.AppRunner) -> None:
        host, port = self._webhook.host, self._webhook.port
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise PlatformError(
                f"Cannot listen for Telegram's webhook on {host}:{port} "
                f"({error.strerror or error}). Each process needs a free port of its own."
            ) from None

    async def _register(self) -> None:
        while True:
            try:
                await self._bot.set_webhook(
                    self._webhook.url,
                    allowed_updates=api.UPDATES,
                    drop_pending_updates=False,
                    secret_token=self._webhook.secret,
                )
                return
            except RetryAfter as error:
                # Processes that start together run into the limit on this call.
                await asyncio.sleep(api.seconds_to_wait(error))
            except InvalidToken:
                raise PlatformError(api.BAD_TOKEN) from None
            except TelegramError as error:
                cause = api.describe(error).replace(self._webhook.secret, "<secret>")
                if isinstance(error, BadRequest):
                    raise PlatformError(f"Telegram refused the webhook: {cause}") from None
                raise UnreachableError(cause) from None

    async def _answer(self, request: web.Request) -> web.Response:
        if request.path != self._path:
            return web.Response(status=404)
        given = request.headers.get(SECRET_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(given, self._webhook.secret.encode()):
            return web.Response(status=403)
        try:
            update = json.loads(await request.read())
        except ConnectionError:
            return web.Response(status=503)
        except (ValueError, RecursionError):
            update = None
        if not isinstance(update, dict):
            # Any other answer would only bring it back.
            log.warning("Skipped a Telegram update that is no JSON object.")
            return web.Response()
        return web.Response(status=200 if await self._take(update) else 503)

    async def _take(self, update: dict[str, Any]) -> bool:
        if self._stopped:
            return False
        self._in_hand += 1
        self._idle.clear()
        try:
            await self._handle(update)
        except StorageError as error:
            log.error("Cannot store a Telegram message, which will come again: %s", error)
            return False
        finally:
            self._in_hand -= 1
            if not self._in_hand:
                self._idle.set()
        return True
