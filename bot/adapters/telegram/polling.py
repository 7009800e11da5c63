"""Long polling that acknowledges an update only after it has been handled.

The library's own poller acknowledges updates as soon as they are in memory, so a crash loses them.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from emorag.bot.adapters.tasks import run_until
from emorag.bot.adapters.telegram import api
from emorag.core.errors import PlatformError, StorageError

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
_IDLE_PAUSE = 0.05
_POLL_SECONDS = 25
_FAREWELL_SECONDS = 2


class Poller:
    def __init__(self, bot: api.Bot, handle: Callable[[dict[str, Any]], Awaitable[None]]) -> None:
        self._bot = bot
        self._handle = handle
        self._offset: int | None = None
        self._handling = asyncio.Lock()
        self._stopped = asyncio.Event()

    async def run(self) -> None:
        await run_until(self._stopped, self._poll())
        if self._offset is not None:
            # Only the next request acknowledges, so without this a restart would see repeats.
            with suppress(TelegramError, TimeoutError):
                await asyncio.wait_for(self._bot.raw_updates(self._offset, 0), _FAREWELL_SECONDS)

    async def stop(self) -> None:
        """Lets the update in hand finish. The others stay with Telegram for the next start."""
        async with self._handling:
            self._stopped.set()

    async def _poll(self) -> None:
        pause = FIRST_PAUSE
        while not self._stopped.is_set():
            try:
                updates = await self._bot.raw_updates(self._offset, _POLL_SECONDS)
                for update in updates:
                    await self._take(update)
            except InvalidToken:
                raise PlatformError(api.BAD_TOKEN) from None
            except RetryAfter as error:
                await asyncio.sleep(api.seconds_to_wait(error))
            except (TelegramError, StorageError, KeyError, TypeError) as error:
                await self._recover(error)
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
            else:
                pause = FIRST_PAUSE
                if not updates:
                    # A proxy that does not hold the request open must not make this spin.
                    await asyncio.sleep(_IDLE_PAUSE)

    async def _take(self, update: dict[str, Any]) -> None:
        async with self._handling:
            if self._stopped.is_set():
                return
            await self._handle(update)
            self._offset = update["update_id"] + 1

    async def _recover(self, error: Exception) -> None:
        if isinstance(error, StorageError):
            log.error("Cannot store a Telegram message, and will try again: %s", error)
        elif not isinstance(error, Conflict):
            log.warning("Cannot fetch Telegram messages, and will retry: %s", api.describe(error))
        elif "webhook" in error.message.lower():
            log.warning("Removing this Telegram bot's webhook, which keeps its messages away.")
            with suppress(TelegramError):
                await self._bot.delete_webhook(drop_pending_updates=False)
        else:
            log.warning(
                "Another program is fetching messages with this Telegram bot's token. "
                "Stop it, or give each program its own bot."
            )
