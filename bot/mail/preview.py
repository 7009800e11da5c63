"""Shows a reply while it is written, by edits at the platform's pace."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Self

from emorag.bot.mail.messages import Outgoing
from emorag.bot.mail.outbox import Outbox, outgoing, parcels, withdrawal
from emorag.core.errors import EmoragError, PlatformError
from emorag.core.places.place import Place
from emorag.core.storage.database import Database, Transaction
from emorag.core.storage.mail import outbox_rows

log = logging.getLogger(__name__)


class Preview:
    """Its message is queued for deletion before it is sent, held back until the turn ends.

    A turn that is stored takes the message over. After a failure or a crash it is deleted, so half
    a reply never stays in the chat.
    """

    def __init__(self, database: Database, outbox: Outbox, place: Place) -> None:
        self._database = database
        self._outbox = outbox
        self._place = place
        self._blank = outgoing(place, "")
        self._latest: Callable[[], str] = str
        self._finished = asyncio.Event()
        self.pace = outbox.adapters[place.platform].edit_seconds(place) if outbox.streams else None
        self._message_id: str | None = None
        self._held = ""

    def show(self, blank: Outgoing, latest: Callable[[], str]) -> None:
        # The key stays this attempt's own: Discord refuses the nonce of a message that was deleted.
        self._blank, self._latest = replace(blank, key=self._blank.key), latest

    async def hand_over(self, tx: Transaction) -> str | None:
        """Returns the message for the reply to replace. Any other preview here is let go."""
        if self._message_id:
            await outbox_rows.drop_held(tx, self._place.conversation, self._held)
        await outbox_rows.release_held(tx, self._place.conversation)
        return self._message_id

    async def take_down(self) -> None:
        """For when the outbox cannot be written. The held deletion stays, in case this fails."""
        if message_id := self._message_id:
            self._message_id = None
            with suppress(PlatformError):
                await self._outbox.adapters[self._place.platform].delete(self._place, message_id)

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *_: object) -> None:
        # A send in flight is waited for, or its message would be left behind unknown.
        self._finished.set()
        await self._task

    async def _run(self) -> None:
        # A group's topics share one flood limit.
        chat, previewed = self._place.conversation.partition("/")[0], self._outbox.previewed
        shown, pause = "", self.pace
        while self.pace:
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._finished.wait()
                return
            first = next(iter(await self._outbox.split(self._place, self._latest())), "")
            pause = self.pace
            try:
                if not first.strip() or first == shown or await self._would_overtake():
                    continue
                if (early := previewed.get(chat, -math.inf) + self.pace - time.monotonic()) > 0:
                    pause = min(early, self.pace)
                    continue
                # The pause counts from the end of a write, so slow ones cannot arrive together.
                shown, previewed[chat] = first, math.inf
                try:
                    await self._put(replace(self._blank, text=shown))
                finally:
                    previewed[chat] = time.monotonic()
            except EmoragError as error:
                log.info("Streaming stopped for one reply: %s", error)
                return

    async def _would_overtake(self) -> bool:
        """The preview becomes the reply, so it must not be posted before an earlier one."""
        conversation = self._place.conversation
        return not self._message_id and bool(await outbox_rows.unsent(self._database, conversation))

    async def _put(self, message: Outgoing) -> None:
        place = self._place
        if self._message_id:
            await self._outbox.adapters[place.platform].edit(place, self._message_id, message)
            return
        self._held = withdrawal(place, message)
        async with self._database.transaction() as tx:
            await outbox_rows.post(tx, place, "preview", [self._held], held=True)
        self._message_id = await self._outbox.send(place, message)
        (deletion,) = parcels(place, None, (), [self._message_id])
        async with self._database.transaction() as tx:
            await outbox_rows.replace_held(tx, place.conversation, self._held, deletion)
        self._held = deletion
        self._outbox.receipts.drop(message.key)
