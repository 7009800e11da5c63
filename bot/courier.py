"""Delivers stored replies, in order, until the platform has taken them."""

import asyncio
import logging
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter, with_config

from emorag.bot.adapters.base import Adapter, UndeliverableError
from emorag.bot.lanes import Lanes
from emorag.bot.messages import Outgoing, Reply
from emorag.core.errors import PlatformError
from emorag.core.memory.scope import Place
from emorag.core.storage import mail
from emorag.core.storage.database import Database, Row, Transaction

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 60
_GIVE_UP_SECONDS = 24 * 3600


@with_config(ser_json_bytes="base64", val_json_bytes="base64")
@dataclass(frozen=True)
class _Parcel:
    place: Place
    message: Outgoing


_PARCEL = TypeAdapter(_Parcel)


class Courier:
    def __init__(self, database: Database, adapters: Mapping[str, Adapter]) -> None:
        self._database = database
        self._adapters = adapters
        # Its own lanes, so that a platform that is down holds up no thinking.
        self.lanes = Lanes()

    async def pack(self, place: Place, reply: Reply, reply_to: str | None = None) -> list[str]:
        parts = await asyncio.to_thread(self._adapters[place.platform].split, reply.text)
        messages = [
            Outgoing(
                part,
                uuid.uuid4().hex,
                reply_to if number == 1 and not place.private else None,
                reply.files if number == len(parts) else (),
            )
            for number, part in enumerate(parts, start=1)
        ]
        return [_PARCEL.dump_json(_Parcel(place, message)).decode() for message in messages]

    async def post(
        self,
        tx: Transaction,
        place: Place,
        author: str,
        parcels: list[str],
        line_id: int | None = None,
    ) -> None:
        await mail.post(tx, place.conversation, author, line_id, parcels)

    def dispatch(self, conversation: str) -> asyncio.Task[None]:
        """Call once the transaction that posted has committed."""
        return self.lanes.submit(conversation, lambda: self._deliver(conversation))

    def notify(self, place: Place, text: str, reply_to: str | None = None) -> None:
        """A notice that is not worth keeping: one attempt, and no database."""
        notice = Outgoing(text, uuid.uuid4().hex, None if place.private else reply_to)

        async def send() -> None:
            await self._adapters[place.platform].send(place, notice)

        self.lanes.submit(place.conversation, send)

    async def resume(self, platform: str) -> None:
        for conversation in await mail.conversations_with_unsent(self._database, platform):
            self.dispatch(conversation)

    async def _deliver(self, conversation: str) -> None:
        pause = 0.5
        while rows := await mail.unsent(self._database, conversation):
            try:
                await self._send(rows[0])
            except PlatformError as error:
                log.warning("A reply waits to be sent: %s", error)
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _send(self, row: Row) -> None:
        parcel = _PARCEL.validate_json(row["payload"])
        try:
            await self._adapters[parcel.place.platform].send(parcel.place, parcel.message)
        except PlatformError as error:
            stale = time.time() - row["queued_at"] > _GIVE_UP_SECONDS
            if not (stale or isinstance(error, UndeliverableError)):
                raise
            log.warning("A reply in %s cannot be sent: %s", row["conversation"], error)
        async with self._database.transaction() as tx:
            await mail.mark_sent(tx, row["sequence"])
