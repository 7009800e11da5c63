"""Delivers stored replies, in order, until the platform has taken them."""

import asyncio
import logging
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from cachetools import TTLCache
from pydantic import TypeAdapter, with_config

from emorag.bot.mail.adapter import Adapter, UndeliverableError
from emorag.bot.mail.lanes import Lanes
from emorag.bot.mail.messages import File, Outgoing
from emorag.bot.mail.receipts import Receipts
from emorag.bot.mail.storing import Storing
from emorag.bot.mail.voicing import Voicing
from emorag.core.actions.play.faces import reply_face
from emorag.core.chronicle.line import Line
from emorag.core.engine import Engine
from emorag.core.errors import PlatformError, StorageError
from emorag.core.metrics import STAGE_SECONDS
from emorag.core.places.place import Place
from emorag.core.storage.database import Row, Transaction
from emorag.core.storage.mail import inbox_rows, outbox_rows
from emorag.core.storage.story import lines

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 60
# Less than a lease takes to run out, so a row that a dead process may have sent is always older.
_FRESH_SECONDS = 10
_CLOCK_ERROR_SECONDS = 60
_GIVE_UP_SECONDS = 24 * 3600
# Later messages wait behind a voice note or sticker, and matter more.
_EXTRA_ATTEMPTS = 3
_THUMBNAIL_PIXELS, _STICKER_PIXELS = 256, 512


@with_config(ser_json_bytes="base64", val_json_bytes="base64")
@dataclass(frozen=True)
class _Parcel:
    """Sends `message`. With a `target`, it edits that message, or deletes it if there is none."""

    place: Place
    message: Outgoing | None
    target: str | None = None
    withdrawn: bool = False
    """Deletes `message` instead, if it was ever posted."""
    with_face: bool = False
    """The face is looked up when it is sent, so that no picture waits in the database."""

    @property
    def is_extra(self) -> bool:
        """A voice note or a sticker."""
        message = self.message
        return bool(message and not message.text and (message.voice or self.with_face))


_PARCEL = TypeAdapter(_Parcel)


def outgoing(
    place: Place, text: str, reply_to: str | None = None, key: str | None = None
) -> Outgoing:
    return Outgoing(text, key or uuid.uuid4().hex, None if place.private else reply_to)


def withdrawal(place: Place, message: Outgoing) -> str:
    """Packs the deletion of a message that has no id yet."""
    return _PARCEL.dump_json(_Parcel(place, message, withdrawn=True)).decode()


def extra(place: Place, message: Outgoing) -> str:
    """Packs a reply's voice note, or its sticker if the message has no voice."""
    return _PARCEL.dump_json(_Parcel(place, message, with_face=not message.voice)).decode()


def parcels(
    place: Place,
    whole: Outgoing | None,
    parts: Sequence[str],
    replacing: Sequence[str] = (),
    with_face: bool = False,
) -> list[str]:
    """Packs a reply for the outbox. Of the `replacing` messages, one is edited and the rest go."""
    edited = next((each for each in replacing if not each.endswith(inbox_rows.EXTRA)), None)
    packed = []
    if whole:
        for number, part in enumerate(parts, start=1):
            message = replace(whole, text=part, key=f"{whole.key}{number}")
            if number > 1:
                message = replace(message, reply_to=None)
            if number < len(parts):
                message = replace(message, files=(), buttons=())
            first = _Parcel(place, message, edited, with_face=with_face)
            packed.append(first if number == 1 else _Parcel(place, message))
    gone = [each for each in replacing if each != edited or not packed]
    packed += [_Parcel(place, None, each.removesuffix(inbox_rows.EXTRA)) for each in gone]
    return [_PARCEL.dump_json(parcel).decode() for parcel in packed]


async def retract(place: Place, author: str, tx: Transaction, message_ids: Sequence[str]) -> None:
    """Queues the deletion of the bot's own messages."""
    await outbox_rows.post(tx, place, author, parcels(place, None, (), message_ids))


async def _note_sent(row: Row, parcel: _Parcel, message_id: str | None, tx: Transaction) -> None:
    if not (message_id and parcel.is_extra):
        await outbox_rows.mark_sent(tx, row, message_id)
        return
    await tx.lock(row["community"])
    if await outbox_rows.is_queued(tx, row):
        await outbox_rows.mark_sent(tx, row, message_id + inbox_rows.EXTRA)
    elif not await outbox_rows.was_sent(tx, message_id):
        # Its reply was changed or taken back during the upload.
        await retract(parcel.place, "", tx, [message_id])


class Outbox:
    def __init__(
        self,
        engine: Engine,
        adapters: Mapping[str, Adapter],
        streams: bool,
        receipts: Receipts,
    ) -> None:
        self._engine = engine
        self._database = database = engine.database
        self._started = time.time()
        self.receipts = receipts
        self.storing = Storing(database)
        self.previewed: TTLCache[str, float] = TTLCache(100_000, 60)
        """When each chat last had a preview sent or edited. Infinity while that is under way."""
        self.adapters = adapters
        self.streams = streams
        # Sending has its own lanes, so that turns go on while a platform is down.
        self.lanes = Lanes("sending", database)
        self.voicing = Voicing(engine, self._post_voice, self.notify)

    async def split(self, place: Place, text: str) -> list[str]:
        return await asyncio.to_thread(self.adapters[place.platform].split, text)

    def dispatch(self, conversation: str) -> asyncio.Task[None]:
        """Call once the transaction that posted has committed."""
        return self.lanes.submit(conversation, lambda: self._deliver(conversation))

    async def clear_preview(self, conversation: str) -> None:
        """Deletes the preview of a reply that will not be finished."""
        await self.storing.write(partial(outbox_rows.release_held, conversation=conversation))
        self.dispatch(conversation)

    def notify(self, place: Place, text: str, reply_to: str | None = None) -> None:
        """Sends a notice in one attempt, without storing it."""
        message = outgoing(place, text, reply_to, reply_to and f"{reply_to} {text}")

        async def send() -> None:
            await self.adapters[place.platform].send(place, message)

        self.lanes.submit(place.conversation, send, shared=False)

    async def send(self, place: Place, message: Outgoing) -> str:
        """Sends now, and keeps a receipt. Drop that once the database knows the message's id."""
        message_id = await self.adapters[place.platform].send(place, message)
        self.receipts.keep(message.key, message_id)
        return message_id

    async def _post_voice(self, place: Place, reply: Line, message: Outgoing) -> None:
        reply_id = reply.id or 0
        async with self._database.transaction() as tx:
            await tx.lock(place.community)
            now = (await lines.by_id(tx, [reply_id])).get(reply_id)
            if now is None or now.text != reply.text:
                return
            # Other messages may have come between, so it points at the words that it says.
            shown = None if place.private else await outbox_rows.messages_showing(tx, [reply_id])
            text_id = next(
                (each for each in shown or () if not each.endswith(inbox_rows.EXTRA)), None
            )
            packed = extra(place, replace(message, reply_to=text_id))
            await outbox_rows.post(tx, place, reply.author, [packed], reply_id)
        self.dispatch(place.conversation)

    async def _deliver(self, conversation: str) -> None:
        pause, more, failures = 0.5, True, 0
        while more:
            try:
                rows = await outbox_rows.unsent(self._database, conversation)
                for row in rows[:1]:
                    parcel = _PARCEL.validate_json(row["payload"])
                    message_id = await self._attempt(row, parcel, failures)
                    await self.storing.write(partial(_note_sent, row, parcel, message_id))
                    if parcel.message:
                        self.receipts.drop(parcel.message.key)
                    if parcel.is_extra and len(rows) == 1:
                        # Noting it may have queued its deletion.
                        rows = [row, *await outbox_rows.unsent(self._database, conversation)]
                more, failures = len(rows) > 1, 0
            except (PlatformError, StorageError) as error:
                log.warning("A reply waits to be sent: %s", error)
                await asyncio.sleep(pause)
                pause, failures = min(pause * 2, _LONGEST_PAUSE_SECONDS), failures + 1

    async def _attempt(self, row: Row, parcel: _Parcel, failures: int) -> str | None:
        queued_at, now = row["queued_at"], time.time()
        in_doubt = failures > 0 or queued_at < max(self._started, now - _FRESH_SECONDS)
        is_last_try = now - queued_at > _GIVE_UP_SECONDS or (
            parcel.is_extra and failures + 1 >= _EXTRA_ATTEMPTS
        )
        if parcel.with_face and parcel.message:
            face = await self._face(parcel, row["line_id"])
            if face is None and parcel.is_extra:
                return None
            parcel = replace(parcel, message=replace(parcel.message, face=face))
        try:
            with STAGE_SECONDS.labels("deliver").time():
                return await self._hand_over(parcel, queued_at, in_doubt)
        except PlatformError as error:
            if not (is_last_try or isinstance(error, UndeliverableError)):
                raise
            log.warning("A reply in %s cannot be sent: %s", row["conversation"], error)
            return None

    async def _face(self, parcel: _Parcel, reply_id: int) -> File | None:
        within = _STICKER_PIXELS if parcel.is_extra else _THUMBNAIL_PIXELS
        found = await reply_face(self._engine, parcel.place, reply_id, within, parcel.is_extra)
        return File(f"{found[0]}.webp", found[1]) if found else None

    async def _hand_over(self, parcel: _Parcel, queued_at: float, in_doubt: bool) -> str | None:
        adapter, place, message = self.adapters[parcel.place.platform], parcel.place, parcel.message
        if message is None or parcel.withdrawn:
            posted = await self._posted(place, message, queued_at) if message else parcel.target
            if posted:
                await adapter.delete(place, posted)
            return None
        if parcel.target:
            try:
                await adapter.edit(place, parcel.target, message)
                return parcel.target
            except UndeliverableError:
                log.info("A message to be replaced is gone, so a new one is sent.")
        posted = await self._posted(place, message, queued_at) if in_doubt else None
        return posted or await self.send(place, message)

    async def _posted(self, place: Place, message: Outgoing, queued_at: float) -> str | None:
        """Finds a message that an earlier attempt posted and did not get to note."""
        if message_id := self.receipts.get(message.key):
            return message_id
        since = queued_at - _CLOCK_ERROR_SECONDS
        for message_id in reversed(await self.adapters[place.platform].find(place, message, since)):
            # An earlier reply may have had the same words.
            if not await outbox_rows.was_sent(self._database, message_id):
                return message_id
        return None
