"""One character's answer: written, checked, stored and sent."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from emorag.bot.courier import Courier, outgoing, parcels
from emorag.bot.engine import Engine
from emorag.bot.messages import Button, Outgoing
from emorag.bot.play.preview import Preview
from emorag.bot.venue import Venue
from emorag.core.cast.character import Character
from emorag.core.conversation.stage import Heard, Scene, Turn
from emorag.core.errors import OvertakenError
from emorag.core.metrics import STAGE_SECONDS
from emorag.core.personality.schedule import Schedule
from emorag.core.storage import erasure, lines, mail, reports

# A reply that cannot be sent yet waits in the outbox, and the conversation goes on.
_DELIVERY_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Draft:
    venue: Venue
    turn: Turn
    blank: Outgoing
    parts: Sequence[str]
    preview_id: str | None
    instead_of: int | None
    erasures: int


class Performer:
    def __init__(self, engine: Engine, courier: Courier) -> None:
        self._engine = engine
        self._courier = courier

    async def draft(
        self,
        venue: Venue,
        scene: Scene,
        character: Character,
        heard: Heard,
        reply_to: str | None = None,
        instead_of: int | None = None,
    ) -> Draft:
        engine, place = self._engine, venue.place
        adapter = self._courier.adapters[place.platform]
        erasures = await erasure.erasures_in(engine.database, place.community)
        speaker = venue.speaker(character, len(scene.cast))
        blank = replace(outgoing(place, "", reply_to), speaker=speaker)
        # A reply that must pass moderation first, or that replaces another, is shown whole.
        streams = engine.settings.stream and not engine.settings.moderation_url and not instead_of
        pace = adapter.edit_seconds(place) if streams else None
        preview = Preview(engine.database, self._courier, place, blank, pace)
        with engine.traffic.live():
            async with adapter.typing(place), preview:
                on_text = preview.show if pace else None
                turn = await engine.stage.compose(scene, character, heard, instead_of, on_text)
        await engine.moderate([turn.reply])
        parts = await self._courier.split(place, turn.reply)
        return Draft(venue, turn, blank, parts, preview.message_id, instead_of, erasures)

    async def commit(self, draft: Draft, finishing: Sequence[int] = ()) -> None:
        """One transaction stores the turn, queues its messages and closes its inbox rows."""
        engine, place, line = self._engine, draft.venue.place, draft.turn.cue.line
        started = time.perf_counter()
        async with engine.database.transaction() as tx:
            untouched = await erasure.unchanged_since(tx, place.community, draft.erasures)
            if not untouched or not await mail.finish(tx, finishing):
                raise OvertakenError("Memories changed while that was written. Please try again.")
            replacing = [draft.preview_id] if draft.preview_id else []
            if replacing:
                await mail.drop_held(tx, place.conversation)
            if draft.instead_of:
                rejected = await lines.with_answers(tx, [draft.instead_of])
                replacing = await mail.messages_showing(tx, rejected)
                await lines.remove(tx, rejected)
            reply_id = await engine.stage.record(tx, draft.turn)
            whole = draft.blank
            if draft.venue.switch("buttons") == "on":
                buttons = [
                    Button(name.title(), name, str(reply_id)) for name in ("retry", "continue")
                ]
                whole = replace(whole, buttons=tuple(buttons))
            packed = parcels(place, whole, draft.parts, replacing)
            await mail.post(tx, place, line.author, packed, reply_id)
            if not place.private and not draft.turn.cue.history[1:]:
                await reports.put_schedule(tx, Schedule.starting(place, line.said_at), True)
        STAGE_SECONDS.labels("store").observe(time.perf_counter() - started)
        engine.worker.wake()
        delivery = self._courier.dispatch(place.conversation)
        await asyncio.wait([delivery], timeout=_DELIVERY_WAIT_SECONDS)

    async def clear_preview(self, conversation: str) -> None:
        async with self._engine.database.transaction() as tx:
            await mail.release_held(tx, conversation)
        self._courier.dispatch(conversation)
