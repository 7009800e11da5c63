"""Decides what becomes of each event: nothing, a refusal, a command or a turn."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter

from emorag.bot.access import TERMINAL, Access, RateLimit, refusal
from emorag.bot.adapters.base import Adapter
from emorag.bot.commands.command import Call
from emorag.bot.commands.spec import CommandSpec
from emorag.bot.commands.table import COMMANDS, dispatch
from emorag.bot.courier import Courier
from emorag.bot.engine import Engine
from emorag.bot.failures import apology
from emorag.bot.lanes import Lanes
from emorag.bot.messages import Incoming, Invocation, Reply
from emorag.bot.reporter import Reporter
from emorag.bot.turns import Turns
from emorag.bot.venue import Venue
from emorag.core.memory.scope import Person, Place
from emorag.core.storage import mail, reports
from emorag.core.text import first_mention, fold

MAX_MESSAGE_CHARACTERS = 8000
# Commands cost no model call, so their limit only has to stop a flood.
_COMMANDS_PER_MINUTE = 60
_INCOMING = TypeAdapter(Incoming)


class Router:
    def __init__(self, engine: Engine, adapters: Sequence[Adapter]) -> None:
        by_platform = {adapter.platform: adapter for adapter in adapters}
        rate = engine.settings.user_rate_limit
        self._engine = engine
        self._access = Access(engine.settings, engine.database)
        self._message_rate = RateLimit(rate)
        self._command_rate = RateLimit(rate and max(rate, _COMMANDS_PER_MINUTE))
        self._courier = Courier(engine.database, by_platform)
        self._lanes = Lanes()
        self._admitting = asyncio.Lock()
        self._resumed = {TERMINAL}
        self.turns = Turns(engine, by_platform, self._courier)
        for platform in by_platform:
            engine.worker.handlers[reports.job_kind(platform)] = Reporter(engine, self._courier).run

    @property
    def commands(self) -> Sequence[CommandSpec]:
        return [command.spec for command in COMMANDS.values()]

    async def connected(self, platform: str) -> None:
        async with self._admitting:
            await self._resume(platform)

    async def receive(self, message: Incoming) -> None:
        text = message.text.encode(errors="replace").decode().replace("\0", "").strip()
        # The lock is first come, first served, which keeps a conversation's messages in order.
        async with self._admitting:
            await self._resume(message.place.platform)
            await self._admit(replace(message, text=text))

    async def invoke(self, invocation: Invocation) -> asyncio.Future[None]:
        command = COMMANDS.get(invocation.name)
        if command and command.speaks:
            # Its line must be in the inbox before the platform is told that we have it.
            task = self._lanes.submit(invocation.id, partial(self._run, invocation))
            await asyncio.wait([task])
            return task
        place = invocation.place
        lane = f"slow {place.community}" if command and command.slow else place.conversation
        async with self._admitting:
            return self._lanes.submit(lane, partial(self._run, invocation))

    async def suggest(
        self, place: Place, sender: Person, command: str, option: str, typed: str
    ) -> list[str]:
        source = COMMANDS[command].suggestions.get(option) if command in COMMANDS else None
        if source is None or not await self._access.admits(place, sender):
            return []
        candidates = await source(await Venue.at(self._engine, place))
        return [value for value, label in candidates if fold(typed) in fold(f"{value} {label}")]

    async def settled(self) -> None:
        await self._lanes.drain()
        await self._courier.lanes.drain()

    async def abandon(self) -> None:
        """Stop work in progress. The inbox and outbox keep it for the next start."""
        await self._lanes.cancel()
        await self._courier.lanes.cancel()

    async def _resume(self, platform: str) -> None:
        if platform in self._resumed:
            return
        waiting = await mail.waiting(self._engine.database, platform)
        await self._courier.resume(platform)
        self._resumed.add(platform)
        for payload in waiting:
            self._queue(_INCOMING.validate_json(payload))

    async def _admit(self, message: Incoming) -> None:
        place, sender, database = message.place, message.sender, self._engine.database
        if not await self._is_for_us(message) or await mail.seen(database, message.id):
            return
        if not await self._access.admits(place, sender):
            if self._access.first_refusal(place, sender):
                self._courier.notify(place, refusal(place, sender), message.id)
        elif not await self._message_rate.take(sender):
            if warning := self._message_rate.warning(sender):
                self._courier.notify(place, warning, message.id)
        elif len(message.text) > MAX_MESSAGE_CHARACTERS:
            limit = f"{MAX_MESSAGE_CHARACTERS:,}"
            self._courier.notify(
                place, f"That is over {limit} characters. Send it in parts.", message.id
            )
        else:
            payload = _INCOMING.dump_json(message).decode()
            async with database.transaction() as tx:
                new = await mail.accept(tx, message.id, place.conversation, sender.id, payload)
            if new:
                self._queue(message)

    async def _is_for_us(self, message: Incoming) -> bool:
        if message.addressed:
            return True
        character = await (await Venue.at(self._engine, message.place)).character()
        return first_mention(message.text, character.profile.names) is not None

    def _queue(self, message: Incoming) -> None:
        self._lanes.submit(message.place.conversation, partial(self.turns.take, message))

    async def _run(self, invocation: Invocation) -> None:
        place, sender = invocation.place, invocation.sender
        try:
            if not await self._command_rate.take(sender):
                if warning := self._command_rate.warning(sender):
                    await invocation.respond(Reply(warning))
            elif not await self._access.admits(place, sender):
                self._access.first_refusal(place, sender)
                await invocation.respond(Reply(refusal(place, sender)))
            elif await self._is_new(invocation):
                venue = await Venue.at(self._engine, place)
                await dispatch(Call(invocation, venue, self._access.is_owner(sender), self))
        except Exception as error:
            await invocation.respond(Reply(apology(error)))

    async def _is_new(self, invocation: Invocation) -> bool:
        command = COMMANDS.get(invocation.name)
        if command and command.speaks:
            return not await mail.seen(self._engine.database, invocation.id)
        async with self._engine.database.transaction() as tx:
            return await mail.accept(
                tx, invocation.id, invocation.place.conversation, invocation.sender.id, None
            )
