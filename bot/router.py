"""Decides what becomes of each event: nothing, a refusal, a command or a turn."""

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from emorag.bot.access import TERMINAL, Access
from emorag.bot.adapters.base import Adapter
from emorag.bot.commands.command import Call
from emorag.bot.commands.spec import CommandSpec
from emorag.bot.commands.table import COMMANDS, dispatch
from emorag.bot.courier import Courier
from emorag.bot.engine import Engine
from emorag.bot.failures import apology
from emorag.bot.lanes import Lanes, Work
from emorag.bot.messages import Incoming, Invocation, Reply, Speaker
from emorag.bot.play.events import EVENT, Event, event_for
from emorag.bot.play.turns import Turns
from emorag.bot.reporter import Reporter
from emorag.bot.summariser import summarise_scene
from emorag.bot.venue import Venue
from emorag.core.cast.exporter import avatar_of
from emorag.core.conversation.asides import in_character
from emorag.core.conversation.summary import SUMMARISE
from emorag.core.errors import StorageError
from emorag.core.memory.scope import Person, Place
from emorag.core.storage import erasure, lines, mail, relocation, reports
from emorag.core.text import fold

MAX_MESSAGE_CHARACTERS = 8000
MAX_WAITING_IN_CHAT, MAX_WAITING = 30, 2000
_BUSY = "I have too much to answer just now. Please send that again in a minute."
_STUCK = "Sorry, I cannot store messages just now. I will answer if that is mended soon."


def _cleaned(text: str) -> str:
    return in_character(text.encode(errors="replace").decode().replace("\0", ""))


class Router:
    def __init__(self, engine: Engine, adapters: Sequence[Adapter]) -> None:
        self._engine = engine
        self._access = Access(engine.settings, engine.database)
        self._courier = Courier(engine.database, {each.platform: each for each in adapters})
        self._lanes = Lanes("turns", engine.database)
        self._doors: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.platforms_up = {TERMINAL}
        self.turns = Turns(engine, self._courier)
        handlers = engine.worker.handlers
        handlers[SUMMARISE] = partial(summarise_scene, engine)
        for platform in self._courier.adapters:
            handlers[reports.job_kind(platform)] = Reporter(engine, self._courier).run

    @property
    def commands(self) -> Sequence[CommandSpec]:
        return [command.spec for command in COMMANDS.values()]

    async def connected(self, platform: str) -> None:
        self.platforms_up.add(platform)
        # If the database is down just now, the scheduler picks up a little later.
        with suppress(StorageError):
            await self.pick_up(platform)

    async def receive(self, message: Incoming) -> None:
        text = _cleaned(message.text)
        if text or not message.text.strip():
            async with self._door(message.place.conversation):
                await self._admit(replace(message, text=text))

    async def edited(self, message: Incoming) -> None:
        message = replace(message, text=_cleaned(message.text)[:MAX_MESSAGE_CHARACTERS])
        async with self._door(message.place.conversation):
            if await self._knows(message.id) and await self._access.may_edit(message):
                event = Event("edit", message.id, message)
                await self._queue(
                    uuid.uuid4().hex, message.place.conversation, message.sender.id, event
                )

    async def deleted(self, conversation: str, message_id: str) -> None:
        async with self._door(conversation):
            if await self._knows(message_id):
                await self._queue(
                    f"{message_id} deleted", conversation, "", Event("delete", message_id)
                )

    async def membership(self, community: str, present: bool) -> None:
        async with self._engine.database.transaction() as tx:
            await erasure.set_departed(tx, community, not present)

    async def moved(self, old: str, new: str) -> None:
        async with self._engine.database.transaction() as tx:
            await relocation.move_community(tx, old, new, self._access.lists(old))
        await self.pick_up(new.partition(":")[0])

    async def avatar(self, speaker: Speaker) -> bytes | None:
        owner, character_id, _ = speaker.key.split("|")
        character = await self._engine.cast.with_id(owner, character_id)
        return await avatar_of(self._engine.database, character) if character else None

    async def invoke(self, invocation: Invocation) -> asyncio.Future[None]:
        place, command = invocation.place, COMMANDS.get(invocation.name)
        speaks = bool(command and command.speaks)
        async with self._door(place.conversation):
            instead = await self._admit_command(
                invocation, speaks, bool(command and command.costly)
            )
            lane = f"slow {place.community}" if command and command.slow else place.conversation
            if instead or speaks:
                lane = invocation.id
            task = self._lanes.submit(
                lane, instead or partial(self._run, invocation), shared=lane != invocation.id
            )
        if speaks:
            # Its line must be in the inbox before the platform is told that we have it.
            await asyncio.wait([task])
        return task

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

    async def pick_up(self, platform: str) -> None:
        """Take on what was left waiting, by an earlier run or by a process that has died."""
        unfinished = await mail.unfinished(self._engine.database, platform)
        for conversation in await self._lanes.unattended(unfinished):
            self._lanes.submit(
                conversation, partial(self._recover, conversation, unfinished[conversation])
            )

    async def _recover(self, conversation: str, through: int) -> None:
        if await self._courier.lanes.unattended([conversation]):
            await self.turns.performer.clear_preview(conversation)
        await self.turns.work(conversation, through)

    async def _knows(self, message_id: str) -> bool:
        database = self._engine.database
        return bool(
            await mail.seen(database, message_id) or await lines.shown_by(database, message_id)
        )

    def _door(self, conversation: str) -> asyncio.Lock:
        """First come, first served, which keeps a conversation's events in order."""
        return self._doors.setdefault(conversation, asyncio.Lock())

    def _is_busy(self, place: Place) -> bool:
        lanes = self._lanes
        return lanes.depth[place.conversation] >= MAX_WAITING_IN_CHAT or len(lanes) >= MAX_WAITING

    async def _admit(self, message: Incoming) -> None:
        place, sender = message.place, message.sender
        event = await event_for(self._engine, message)
        if event is None or await mail.seen(self._engine.database, message.id):
            return
        objection = await self._access.objection(place, sender, costly=event.kind == "answer")
        if objection is None and self._is_busy(place):
            objection = self._access.once(place.conversation, _BUSY)
        if objection is None and len(message.text) > MAX_MESSAGE_CHARACTERS:
            objection = f"That is over {MAX_MESSAGE_CHARACTERS:,} characters. Send it in parts."
        if objection is None:
            try:
                await self._queue(message.id, place.conversation, sender.id, event)
            except StorageError:
                # The adapter offers it again, so the player need only know why it is slow.
                if event.kind == "answer" and self._access.once(place.conversation, _STUCK, True):
                    self._courier.notify(place, _STUCK, message.id)
                raise
        elif objection and event.kind == "answer":
            self._courier.notify(place, objection, message.id)

    async def _queue(self, key: str, conversation: str, author: str, event: Event) -> None:
        async with self._engine.database.transaction() as tx:
            sequence = await mail.accept(
                tx, key, conversation, author, EVENT.dump_json(event).decode()
            )
        if sequence:
            self._lanes.submit(conversation, partial(self.turns.work, conversation, sequence))

    async def _admit_command(
        self, invocation: Invocation, speaks: bool, costly: bool
    ) -> Work | None:
        """None to run the command, or else what to do instead."""
        place, sender, database = invocation.place, invocation.sender, self._engine.database
        if await mail.seen(database, invocation.id):
            return partial(_respond, invocation, "")
        objection = await self._access.command_objection(place, sender, invocation.name, costly)
        if objection is None and self._is_busy(place):
            objection = self._access.once(place.conversation, _BUSY)
        if objection is not None:
            return partial(_respond, invocation, objection)
        if not speaks:
            async with database.transaction() as tx:
                if not await mail.accept(tx, invocation.id, place.conversation, sender.id, None):
                    return partial(_respond, invocation, "")
        return None

    async def _run(self, invocation: Invocation) -> None:
        try:
            venue = await Venue.at(self._engine, invocation.place)
            by_owner = self._access.is_owner(invocation.sender)
            await dispatch(Call(invocation, venue, by_owner, self, self.turns, self._courier))
        except Exception as error:
            await _respond(invocation, apology(error))


async def _respond(invocation: Invocation, text: str) -> None:
    if text:
        await invocation.respond(Reply(text))
