"""Takes an accepted message through to a stored, delivered answer."""

import asyncio
import time
from collections.abc import Mapping

from emorag.bot.adapters.base import Adapter
from emorag.bot.courier import Courier
from emorag.bot.engine import Engine
from emorag.bot.failures import apology
from emorag.bot.messages import Incoming, Reply
from emorag.bot.venue import Venue
from emorag.core.conversation.line import Line
from emorag.core.personality.schedule import Schedule
from emorag.core.storage import mail, reports
from emorag.core.text import tidy_name

# A reply that cannot be sent yet waits in the outbox, and the conversation goes on.
_DELIVERY_WAIT_SECONDS = 5


class Turns:
    def __init__(self, engine: Engine, adapters: Mapping[str, Adapter], courier: Courier) -> None:
        self._engine = engine
        self._adapters = adapters
        self._courier = courier
        self.answered = 0
        self.failed = 0

    async def take(self, message: Incoming) -> None:
        place = message.place
        try:
            with self._engine.traffic.live():
                async with self._adapters[place.platform].typing(place):
                    await self._answer(message)
        except Exception as error:
            self.failed += 1
            self._courier.notify(place, apology(error), message.id)
            async with self._engine.database.transaction() as tx:
                await mail.finish(tx, message.id)
            return
        self.answered += 1
        self._engine.worker.wake()
        delivery = self._courier.dispatch(place.conversation)
        await asyncio.wait([delivery], timeout=_DELIVERY_WAIT_SECONDS)

    async def _answer(self, message: Incoming) -> None:
        engine, sender = self._engine, message.sender
        venue = await Venue.at(engine, message.place)
        character = await venue.character()
        # A bare mention is a call by name.
        text = message.text or f"{character.name}?"
        line = Line(tidy_name(sender.name), text, sender.id, time.time(), platform_id=message.id)
        turn = await engine.stage.compose(
            message.place, character, line, venue.strategy, engine.models.main
        )
        parcels = await self._courier.pack(message.place, Reply(turn.reply), message.id)
        async with engine.database.transaction() as tx:
            reply_id = await engine.stage.record(tx, turn)
            await self._courier.post(tx, message.place, sender.id, parcels, reply_id)
            await mail.finish(tx, message.id)
            if not message.place.private:
                weekly = Schedule.starting(message.place, line.said_at)
                await reports.put_schedule(tx, weekly, keep_existing=True)
