"""Finds the messages and changes that one shard missed, because Discord keeps no events for a bot.

Ids grow with time, so one stored id says how far the shard has heard. It may lag behind: the inbox
drops whatever is read twice. Edits and deletions have no such id, so the latest messages that
the bot has kept are compared with the history.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

import discord

from emorag.bot.adapters.discord import events, history
from emorag.bot.adapters.discord.intake import Intake
from emorag.bot.adapters.discord.proxies import Proxies
from emorag.bot.mail.adapter import Host
from emorag.core.errors import StorageError

SAVE_SECONDS = 3.0
_READERS = 8


class CatchUp:
    def __init__(
        self, client: discord.Client, host: Host, intake: Intake, proxies: Proxies
    ) -> None:
        self._client = client
        self._host = host
        self._intake = intake
        self._proxies = proxies
        self._name = f"discord shard {client.shard_id or 0} of {client.shard_count or 1}"
        self._saved = self._latest = 0
        self._away: dict[int, int] = {}
        """For each server that is not available, how far it had been heard."""
        self._first_live: dict[int, int] = {}
        """For each channel, the first event that is waiting for its catch-up."""
        self._reading = asyncio.Semaphore(_READERS)

    async def load(self) -> None:
        """A first start begins at the present, so that it answers nothing old."""
        if (stored := await self._host.bookmark(self._name)) is None:
            stored = discord.utils.time_snowflake(discord.utils.utcnow())
            await self._host.set_bookmark(self._name, stored)
        self._saved = self._latest = stored

    def heard(self, server: int | None, channel_id: int, event_id: int) -> None:
        if self._intake.receiving:
            self._latest = max(self._latest, event_id)
            if self._intake.is_held(server):
                self._first_live.setdefault(channel_id, event_id)

    def new_session(self) -> None:
        self._first_live.clear()
        for guild in self._client.guilds:
            self._away.setdefault(guild.id, self._saved)
        if self._saved and not self._client.shard_id:
            self._intake.do_first(None, partial(self._read_dms, self._saved))

    def went_away(self, guild: discord.Guild) -> None:
        self._away.setdefault(guild.id, self._saved)
        for channel in (*guild.channels, *guild.threads):
            self._first_live.pop(channel.id, None)

    def came_back(self, guild: discord.Guild) -> None:
        if after := self._away.pop(guild.id, 0):
            after, channels = history.earliest(after, guild), history.readable_channels(guild)
            news = {channel.id for channel in channels if history.may_have_news(channel, after)}
            self._intake.do_first(guild.id, partial(self._read_all, channels, news, after))

    async def keep_saving(self) -> None:
        await self._client.wait_until_ready()
        while True:
            # The pause lets an earlier message that Discord sends late come in first.
            latest = self._latest
            await asyncio.sleep(SAVE_SECONDS)
            await self._save(latest)

    async def finish(self) -> None:
        """Call once receiving has stopped."""
        await self._save(self._saved if self._away else self._latest)

    async def _save(self, latest: int) -> None:
        await self._intake.flush()
        if latest > self._saved and not self._intake.cut_short:
            with suppress(StorageError):
                await self._host.set_bookmark(self._name, latest)
                self._saved = latest

    async def _read_dms(self, after: int) -> None:
        known = map(events.snowflake, await self._host.private_chats("discord"))
        channels = list(map(self._client.get_partial_messageable, known))
        await self._read_all(channels, {each.id for each in channels}, history.earliest(after))

    async def _read_all(self, channels: list[Any], with_news: set[int], after: int) -> None:
        kept = await self._host.kept_messages([events.key(channel.id) for channel in channels])
        await asyncio.gather(
            *(
                self._read(channel, after, kept.get(events.key(channel.id), []))
                for channel in channels
                if channel.id in with_news or events.key(channel.id) in kept
            )
        )

    async def _read(self, channel: Any, after: int, kept: list[str]) -> None:
        async with self._reading:
            if not self._intake.receiving:
                self._intake.cut_short = True
                return
            missed = await history.missed(self._client, channel, after, kept)
        live, here = self._first_live.get(channel.id), events.key(channel.id)
        new = [line for line in missed.new if live is None or events.snowflake(line.id) < live]
        for line in new:
            self._proxies.note(line)
        # Changes come first, so that no answer is written from words that were taken back.
        for line in missed.edited:
            await self._intake.insist(partial(self._host.edited_meanwhile, line))
        await self._intake.insist(
            partial(self._proxies.note_missed_deletions, here, missed.deleted)
        )
        for message_id in missed.deleted:
            await self._intake.insist(partial(self._proxies.deleted, here, message_id))
        for line in new:
            await self._intake.insist(partial(self._proxies.receive, line))
