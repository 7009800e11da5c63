"""Works through a conversation's inbox: answers, overheard lines, edits and deletions."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence

from emorag.bot.access import TERMINAL
from emorag.bot.courier import Courier, outgoing, parcels
from emorag.bot.engine import Engine
from emorag.bot.failures import apology
from emorag.bot.play.events import Batch, next_batch
from emorag.bot.play.performer import Draft, Performer
from emorag.bot.venue import Venue
from emorag.core.cast.character import Character
from emorag.core.community.budget import billed_to
from emorag.core.conversation import corrections
from emorag.core.conversation.casting import named_in
from emorag.core.conversation.line import Line
from emorag.core.conversation.stage import Heard, Scene
from emorag.core.errors import InputError, OvertakenError, StorageError
from emorag.core.storage import lines, mail, members
from emorag.core.text import tidy_name

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 60


class Turns:
    def __init__(self, engine: Engine, courier: Courier) -> None:
        self._engine = engine
        self._courier = courier
        self.performer = Performer(engine, courier)
        self.answered = 0
        self.failed = 0

    async def work(self, conversation: str, through: int) -> None:
        """Handle what waits, as far as the given place in the queue."""
        rest = 1.0
        while True:
            try:
                batch = await self._next(conversation)
                if batch is None or batch.sequences[0] > through:
                    return
                if (last := await self._take(batch, conversation)) and last >= through:
                    return
            except StorageError as error:
                # The message is safe in the inbox, so it waits for the database to recover.
                log.error("%s", error)
                await asyncio.sleep(rest)
                rest = min(rest * 2, _LONGEST_PAUSE_SECONDS)

    def _pause(self, conversation: str) -> float:
        return 0 if conversation.startswith(TERMINAL) else self._engine.settings.pause_seconds

    async def _next(self, conversation: str) -> Batch | None:
        return await next_batch(self._engine.database, conversation, self._pause(conversation))

    async def _take(self, batch: Batch, conversation: str) -> int | None:
        """Returns the last place in the queue that was handled, or None to look again."""
        kind = batch.events[0].kind
        try:
            if kind == "answer":
                if not await self._answer(batch):
                    return None
            else:
                await (self._overhear(batch) if kind == "overhear" else self._correct(batch))
        except (OvertakenError, StorageError) as error:
            await self.performer.clear_preview(conversation)
            if isinstance(error, StorageError):
                raise
            return None
        except Exception as error:
            self.failed += 1
            words = apology(error)
            await self.performer.clear_preview(conversation)
            async with self._engine.database.transaction() as tx:
                if await mail.finish(tx, batch.sequences) and kind == "answer":
                    last = batch.messages[-1]
                    packed = parcels(last.place, outgoing(last.place, "", last.id), [words])
                    await mail.post(tx, last.place, last.sender.id, packed)
            self._courier.dispatch(conversation)
        return batch.sequences[-1]

    async def _answer(self, batch: Batch) -> bool:
        """False if more lines came that should share the answer."""
        last = batch.messages[-1]
        conversation = last.place.conversation
        quiet_at = batch.received_at[-1] + self._pause(conversation)
        if batch.events[0].open_floor:
            await asyncio.sleep(quiet_at - time.time())
            if await self._next(conversation) != batch:
                return False
        with billed_to(last.place.community, last.sender.id):
            # Elsewhere the answer starts at once, and starts again if the player was not done.
            drafting = asyncio.create_task(self._first_draft(batch))
            try:
                if quiet_at > time.time():
                    await asyncio.wait([drafting], timeout=quiet_at - time.time())
                    if await self._next(conversation) != batch:
                        raise OvertakenError
                draft, waiting = await drafting
            finally:
                drafting.cancel()
                await asyncio.gather(drafting, return_exceptions=True)
            await self.performer.commit(draft, batch.sequences)
            self.answered += 1
            await self.carry_on(draft, waiting)
        return True

    async def _first_draft(self, batch: Batch) -> tuple[Draft, list[Character]]:
        venue, scene, heard = await self._hear(batch)
        first, *waiting = await self._answerers(batch, scene, heard)
        draft = await self.performer.draft(venue, scene, first, heard, batch.messages[-1].id)
        return draft, waiting

    async def carry_on(self, draft: Draft, waiting: Sequence[Character] = ()) -> None:
        """The others whom the player named answer, then those whom a character names."""
        venue, scene, queue = draft.venue, draft.turn.scene, deque(waiting)
        banter = int(venue.switch("banter"))
        while len(scene.cast) > 1:
            others = [each for each in scene.cast if each.key != draft.turn.cue.character.key]
            if not queue and banter and (named := named_in(draft.turn.reply, others)):
                banter -= 1
                queue.append(named[0])
            if not queue:
                return
            try:
                draft = await self.performer.draft(venue, scene, queue.popleft(), Heard())
                await self.performer.commit(draft)
            except Exception as error:
                await self.performer.clear_preview(venue.place.conversation)
                self._courier.notify(venue.place, apology(error))
                return

    async def _hear(self, batch: Batch) -> tuple[Venue, Scene, Heard]:
        engine, messages = self._engine, batch.messages
        place = messages[-1].place
        venue = await Venue.at(engine, place)
        scene = await venue.scene()
        await engine.moderate([message.text for message in messages if message.text])
        known = await members.among(
            engine.database, place.community, {m.sender.id for m in messages}
        )
        personas = {person: row["persona_name"] for person, row in known.items()}
        new = [
            Line(
                tidy_name(personas.get(message.sender.id) or message.sender.name),
                # A bare mention is a call by name.
                message.text or f"{scene.cast[0].name}?",
                message.sender.id,
                received_at,
                platform_id=message.id,
                turn=messages[-1].id,
            )
            for message, received_at in zip(messages, batch.received_at, strict=True)
        ]
        return venue, scene, await engine.stage.listen(new)

    async def _answerers(self, batch: Batch, scene: Scene, heard: Heard) -> list[Character]:
        cast, database = scene.cast, self._engine.database
        if len(cast) == 1:
            return list(cast)
        quoted = [
            await lines.shown_by(database, m.replied_to) for m in batch.messages if m.replied_to
        ]
        keys = [line.character_key for line in quoted if line]
        keys += (each.key for each in named_in("\n".join(m.text for m in batch.messages), cast))
        if asked := [each for key in dict.fromkeys(keys) for each in cast if each.key == key]:
            return asked
        last = await lines.last_reply(database, scene.place)
        spoke_last = last["character_key"] if last else None
        return [await self._engine.casting.best_fit(cast, heard.encodings[-1], spoke_last)]

    async def _overhear(self, batch: Batch) -> None:
        _, scene, heard = await self._hear(batch)
        async with self._engine.database.transaction() as tx:
            if await mail.finish(tx, batch.sequences):
                await self._engine.stage.overhear(tx, scene, heard)

    async def _correct(self, batch: Batch) -> None:
        engine, event = self._engine, batch.events[0]
        line = await lines.shown_by(engine.database, event.message_id)
        text = event.message.text if event.message else ""
        try:
            await engine.moderate([text] if line and text else [])
        except InputError:
            text = ""
        correction = None
        if line and not text:
            correction = await corrections.removal(engine.database, engine.encoder, line)
        elif line and text != line.text:
            correction = await corrections.rewording(engine.database, engine.encoder, line, text)
        async with engine.database.transaction() as tx:
            if await mail.finish(tx, batch.sequences) and correction:
                await correction.apply(tx)
