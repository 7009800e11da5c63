"""Brings one reply to a chat: typing and a preview while it is written, then the outbox."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from emorag.bot.mail.messages import Button, Outgoing, Speaker
from emorag.bot.mail.outbox import Outbox, extra, outgoing, parcels, retract
from emorag.bot.mail.preview import Preview
from emorag.core.actions.play import turns
from emorag.core.cast.character import Character
from emorag.core.conversation.turn import StoredTurn, Turn
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError, OvertakenError, StorageError
from emorag.core.places.place import Place
from emorag.core.places.scene import Scene
from emorag.core.storage.database import Transaction
from emorag.core.storage.mail import inbox_rows, outbox_rows
from emorag.core.storage.story import lines
from emorag.core.text.language import Text, say

# A reply that cannot be sent yet waits in the outbox, and the conversation goes on.
_DELIVERY_WAIT_SECONDS = 5


class CannotPostError(ForbiddenError):
    def __init__(self) -> None:
        super().__init__(
            Text("I may not post here. Ask an admin to let me send messages in this chat.")
        )


async def require_can_post(outbox: Outbox, place: Place) -> None:
    """Call before paying for an answer that has to be posted."""
    if not await outbox.adapters[place.platform].can_post(place):
        raise CannotPostError


class Delivery:
    def __init__(
        self,
        engine: Engine,
        outbox: Outbox,
        place: Place,
        reply_to: str | None = None,
        confide: Callable[[StoredTurn], Awaitable[None]] | None = None,
    ) -> None:
        """`confide` shows the answer to a whisper, in place of the chat."""
        self._confide = None if place.private else confide
        self._tell: Callable[[], Awaitable[None]] | None = None
        self._engine = engine
        self._outbox = outbox
        self._place = place
        self._blank = outgoing(place, "", reply_to, reply_to and f"{reply_to} reply")
        self._preview = Preview(engine.database, outbox, place)
        self._adapter = outbox.adapters[place.platform]
        self._read_aloud: Callable[[str], None] | None = None

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[turns.OnReply | None]:
        """Compose the turn inside this. It gives the callback that streams, if this chat does."""

        def show(scene: Scene, character: Character, latest: Callable[[], str]) -> None:
            if not (scene.whisper and self._confide):
                self._preview.show(self._from(scene, character), latest)

        await require_can_post(self._outbox, self._place)
        typing = self._adapter.typing(self._place)
        try:
            async with typing, self._preview:
                yield show if self._preview.pace else None
        except Exception:
            await self._preview.take_down()
            raise

    async def send(self, turn: Turn, finishing: Sequence[int] = ()) -> None:
        """One transaction stores the turn, queues its messages and closes its inbox rows."""

        # Splitting can be slow, and is better not done while the database is locked.
        parts = await self._outbox.split(self._place, turn.reply)

        async def commit() -> None:
            try:
                async with turns.committing(self._engine, turn) as (tx, stored):
                    await self.queue(
                        tx, stored, finishing, parts if stored.reply == turn.reply else ()
                    )
            except StorageError:
                await self._preview.take_down()
                raise

        # The turn is paid for, so it waits for the database and is not written again.
        await self._outbox.storing.insist(commit)
        await self.dispatch(turn.payer)

    async def dispatch(self, payer: str) -> None:
        """Call once the reply is stored. `payer` is billed for its voice."""
        sending = self._outbox.dispatch(self._place.conversation)
        if self._read_aloud:
            self._read_aloud(payer)
        if self._tell:
            await self._tell()
        await asyncio.wait([sending], timeout=_DELIVERY_WAIT_SECONDS)

    async def queue(
        self,
        tx: Transaction,
        stored: StoredTurn,
        finishing: Sequence[int] = (),
        parts: Sequence[str] = (),
    ) -> None:
        """Puts a reply's messages in the outbox, in the transaction that stores it."""
        place, scene, character = self._place, stored.scene, stored.character
        parts = parts or await self._outbox.split(place, stored.reply)
        face_style = self._adapter.face_style if stored.has_faces else None
        # A commit whose answer was lost must not store the turn again when it is repeated.
        if not await (
            inbox_rows.finish(tx, finishing) if finishing else inbox_rows.note(tx, self._blank.key)
        ):
            raise OvertakenError
        if scene.whisper and self._confide:
            self._tell = partial(self._confide, stored)
            await retract(place, stored.author, tx, stored.replaced_messages)
            return
        preview_id = await self._preview.hand_over(tx)
        buttons = _buttons(stored) if scene.buttons else ()
        whole = replace(self._from(scene, character), buttons=buttons)
        replacing = [preview_id] if preview_id else stored.replaced_messages
        packed = parcels(place, whole, parts, replacing, with_face=face_style == "thumbnail")
        speaks = scene.speaks and self._adapter.plays_voice and self._engine.media.synthesiser
        # A new message for an older reply would stand in the wrong place in the chat.
        if (speaks or face_style == "sticker") and await _is_latest(tx, scene, stored):
            if face_style == "sticker":
                packed.append(extra(place, Outgoing("", f"{whole.key} face")))
            if speaks:
                start = self._outbox.voicing.start
                self._read_aloud = partial(start, place, stored.reply_id, whole.speaker)
        await outbox_rows.post(tx, place, stored.author, packed, stored.reply_id)

    def _from(self, scene: Scene, character: Character) -> Outgoing:
        speaker = Speaker(f"{character.owner}|{character.id}|{character.revision}", character.name)
        return replace(self._blank, speaker=speaker if scene.own_voices else None)


async def _is_latest(tx: Transaction, scene: Scene, stored: StoredTurn) -> bool:
    latest = await lines.reply_in(tx, scene.place, None)
    return latest is not None and latest.id == stored.reply_id


def _buttons(stored: StoredTurn) -> tuple[Button, ...]:
    reply, now = str(stored.reply_id), stored.take
    buttons = [Button(say("Retry"), "retry", reply), Button(say("Continue"), "continue", reply)]
    earlier, later = say("‹ Take {number}", number=now - 1), say("Take {number} ›", number=now + 1)
    for number, label in ((now - 1, earlier), (now + 1, later)):
        if 1 <= number <= stored.takes:
            buttons.append(Button(label, "retry", f"{reply} take={number}"))
    return tuple(buttons)
