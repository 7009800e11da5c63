"""Lets a copy by PluralKit or Tupperbox take the place of the message that it was made from.

Such a bot posts a person's message again through a webhook, under a character's name and without
the tags, and deletes the original. A copy counts as the person's only once the original is gone.
A reproxy does the same to an earlier copy.

Events are noted as they arrive, and passed on later in their conversation's order. So one that
waits here can see those behind it, and is read again from history after a crash.
"""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

import discord
from cachetools import LRUCache, TTLCache

from emorag.bot.adapters.discord import events, history, pairing
from emorag.bot.adapters.discord.errors import FAILURES
from emorag.bot.adapters.discord.pairing import PAIRING_SECONDS, Original
from emorag.bot.mail.adapter import Host
from emorag.bot.mail.messages import Incoming

# PluralKit deletes the original a second after it has posted the copy.
DELETION_SECONDS = 3.0
COPY_SECONDS = 2.0
# A deletion later than this is the person's own doing, and need not wait for a copy.
_PROMPT_DELETION_SECONDS = 4.0
_KEPT_IN_A_CHAT, _KEPT_SECONDS, _MOST = 50, 600, 10_000


@dataclass
class _Chat:
    originals: LRUCache[str, Original] = field(default_factory=lambda: LRUCache(_KEPT_IN_A_CHAT))
    copies: dict[str, tuple[Incoming, float]] = field(default_factory=dict)
    """Those not yet passed on, each with the time until which it may wait."""
    strays: TTLCache[str, Incoming] = field(
        default_factory=lambda: TTLCache(_KEPT_IN_A_CHAT, PAIRING_SECONDS)
    )
    """The latest copies for which no original was found."""
    gone: LRUCache[str, float] = field(default_factory=lambda: LRUCache(_KEPT_IN_A_CHAT))
    """When each of the latest deletions was heard of."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def waiting(self) -> list[Incoming]:
        return [copy for copy, _ in self.copies.values()]

    def candidates(self, copy: Incoming) -> list[Original]:
        return pairing.candidates(copy, list(self.originals.values()), self.waiting)

    def copies_of(self, original: Original) -> list[Incoming]:
        copies = self.waiting
        return [copy for copy in copies if pairing.candidates(copy, [original], copies)]

    def has_stray_after(self, original: Original) -> bool:
        unmatched = (copy for copy in self.waiting if not self.candidates(copy))
        strays = (*self.strays.values(), *unmatched)
        return any(original.may_be_replaced_at(copy.sent_at or 0) for copy in strays)

    async def until(self, condition: Callable[[], object], deadline: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()):
                while not condition():
                    self.changed.clear()
                    await self.changed.wait()


class Proxies:
    def __init__(self, client: discord.Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._chats: TTLCache[str, _Chat] = TTLCache(_MOST, _KEPT_SECONDS)
        self._senders: LRUCache[tuple[str, str], str] = LRUCache(_MOST)
        """Who last posted under each name in each server."""
        self._users: LRUCache[tuple[str, str], bool] = LRUCache(_MOST)

    def note(self, message: Incoming) -> None:
        if message.place.private or (message.from_bot and not message.alias):
            return
        chat = self._chat(message.place.conversation)
        if message.id in chat.originals:
            return
        if message.alias:
            chat.copies[message.id] = message, time.monotonic() + DELETION_SECONDS
            for original in chat.candidates(message):
                if not original.message.alias:
                    self._host.hold(original.message.id, DELETION_SECONDS + 1)
            chat.changed.set()
            return
        chat.originals[message.id] = _original(message)
        if self._uses_proxies(message):
            self._host.hold(message.id, COPY_SECONDS)

    def note_edit(self, message: Incoming) -> None:
        """A reproxy has the words that the earlier copy had last."""
        chat = self._chats.get(message.place.conversation)
        if chat and message.alias and (original := chat.originals.get(message.id)):
            original.unclaimed = message.text

    def note_deletion(self, conversation: str, message_id: str) -> None:
        if not (chat := self._chats.get(conversation)):
            return
        chat.gone[message_id] = time.monotonic()
        if original := chat.originals.get(message_id):
            original.deleted = True
            self._host.hold(message_id, COPY_SECONDS + 1)
            chat.changed.set()

    async def note_missed_deletions(self, conversation: str, message_ids: Collection[str]) -> None:
        """The copies that were missed must be noted first."""
        if not (message_ids and (chat := self._chats.get(conversation))):
            return
        for stored in await self._host.heard_lately(chat.waiting[0].place) if chat.copies else ():
            if stored.id in message_ids:
                chat.originals.setdefault(stored.id, _original(stored))
        for original in chat.originals.values():
            original.deleted |= original.message.id in message_ids

    async def receive(self, message: Incoming) -> None:
        chat = self._chats.get(message.place.conversation) or _Chat()
        if message.id in chat.copies:
            await self._pass_on(chat, message)
        elif not message.alias:
            # A copy that was read from history can overtake its original.
            original = chat.originals.get(message.id)
            if not (original and original.paired):
                await self._host.receive(message)

    async def deleted(self, conversation: str, message_id: str) -> None:
        chat = self._chats.get(conversation)
        if not (chat and (original := chat.originals.get(message_id))):
            await self._host.deleted(conversation, message_id)
            return
        is_prompt = time.time() - original.sent_at < _PROMPT_DELETION_SECONDS
        wait = COPY_SECONDS if is_prompt or original.message.alias else 0
        await self._pass_on_copies_of(chat, original, chat.gone.get(message_id, 0) + wait)
        if original.paired:
            return
        if chat.has_stray_after(original) or (is_prompt and self._uses_proxies(original.message)):
            # A proxy bot may have done it. An edit that leaves nothing changes no other line.
            blank = replace(original.message, text="", media=(), addressed=False)
            await self._host.edited(blank)
        else:
            await self._host.deleted(conversation, message_id)
        if original.message.alias:
            chat.originals.pop(message_id, None)

    async def _pass_on_copies_of(self, chat: _Chat, original: Original, deadline: float) -> None:
        """A copy with the same words may prove to be someone else's, so it waits on for its own."""
        while True:
            if not original.paired:
                await chat.until(lambda: chat.copies_of(original), deadline)
            if not (copies := chat.copies_of(original)):
                return
            await self._pass_on(chat, copies[0])

    async def _pass_on(self, chat: _Chat, copy: Incoming) -> None:
        community = copy.place.community
        if original := await self._original_of(chat, copy):
            first, text = original.message, pairing.words_of(copy, original) or ""
            own = replace(
                first,
                id=copy.id,
                text=text,
                alias=copy.alias,
                guidance="",
                media=copy.media,
                in_history=True,
                edited_at=copy.edited_at,
            )
            # Only the first of a message's copies can take its place.
            if original.paired:
                await self._host.receive(own)
            else:
                await self._host.proxied(first.id, own)
            original.claim(text)
            chat.originals[copy.id] = replace(_original(own), deleted=copy.id in chat.gone)
            self._senders[community, copy.alias] = first.sender.id
            self._users[community, first.sender.id] = True
            chat.strays.pop(copy.id, None)
            del chat.copies[copy.id]
            return
        noted = chat.copies[copy.id]
        await self._host.receive(copy)
        chat.strays[copy.id] = copy
        # One that was read from history may have come again meanwhile, behind its original.
        if chat.copies[copy.id] is noted:
            del chat.copies[copy.id]

    async def _original_of(self, chat: _Chat, copy: Incoming) -> Original | None:
        if not chat.candidates(copy):
            await self._recall(chat, copy)
        usual = self._senders.get((copy.place.community, copy.alias))

        def is_settled() -> bool:
            found = chat.candidates(copy)
            return not found or bool(pairing.chosen(copy, found, usual, chat.waiting))

        await chat.until(is_settled, chat.copies[copy.id][1])
        if not is_settled():
            await self._look_up(chat.candidates(copy))
        deleted = [each for each in chat.candidates(copy) if each.deleted]
        return pairing.chosen(copy, deleted, usual, chat.waiting)

    async def _recall(self, chat: _Chat, copy: Incoming) -> None:
        """The original may have come before a restart."""
        stored = map(_original, await self._host.heard_lately(copy.place))
        new = [each for each in stored if each.message.id not in chat.originals]
        found = pairing.candidates(copy, new, [])
        await self._look_up(found)
        chat.originals.update({each.message.id: each for each in found})

    async def _look_up(self, originals: list[Original]) -> None:
        """Discord does not repeat a deletion that the bot missed."""
        for original in (each for each in originals if not each.deleted):
            with suppress(*FAILURES):
                message = original.message
                if await history.is_gone(self._client, message.place.conversation, message.id):
                    original.deleted = True

    def _uses_proxies(self, message: Incoming) -> bool:
        return (message.place.community, message.sender.id) in self._users

    def _chat(self, conversation: str) -> _Chat:
        # Setting it again makes it last.
        self._chats[conversation] = chat = self._chats.get(conversation) or _Chat()
        return chat


def _original(message: Incoming) -> Original:
    return Original(message, events.sent_at(message.id), message.text)
