"""Keeps what is stored within the audience that its channel has now."""

import logging
from collections.abc import Sequence

import discord

from emorag.bot.adapters.discord import audiences, events
from emorag.bot.adapters.discord.errors import FAILURES, describe
from emorag.bot.mail.adapter import Host
from emorag.core.places.place import PLATFORM_ID, Place

log = logging.getLogger(__name__)


class Rooms:
    def __init__(self, client: discord.Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._told: dict[int, dict[int, str]] = {}

    def forget(self, guild_id: int) -> None:
        self._told.pop(guild_id, None)

    async def update(self, guild: discord.Guild) -> None:
        community, restricted = events.key(guild.id), audiences.restricted(guild)
        if guild.unavailable or self._told.get(guild.id) == restricted:
            return
        self.forget(guild.id)
        by_room = {events.key(channel): found for channel, found in restricted.items()}
        await self._host.set_audiences(community, by_room)
        complete = True
        for conversation in await self._host.open_conversations(community) if restricted else ():
            try:
                place = await _locate(guild, events.snowflake(conversation))
            except FAILURES as error:
                log.warning("Could not check who can see %s: %s", conversation, describe(error))
                complete = False
                continue
            if place and place.room:
                await self._host.restrict(place)
        if complete:
            self._told[guild.id] = restricted


async def threads_of(guild: discord.Guild, channel: Place, among: Sequence[str]) -> list[str]:
    """A thread is younger than its channel, so older conversations need no look."""
    ids = [events.snowflake(each) for each in among if PLATFORM_ID.fullmatch(each)]
    own = events.snowflake(channel.conversation)
    found = [await _locate(guild, each) for each in ids if each > own and not channel.parent]
    return [each.conversation for each in found if each and each.parent == channel.conversation]


async def _locate(guild: discord.Guild, channel_id: int) -> Place | None:
    """Returns None for a channel that was deleted."""
    channel: discord.abc.Snowflake
    try:
        # An archived thread is not cached.
        cached = guild.get_channel_or_thread(channel_id)
        channel = cached or await guild.fetch_channel(channel_id)
    except discord.NotFound:
        return None
    except discord.Forbidden:
        # What is hidden from the bot is not open to everyone.
        channel = discord.Object(channel_id)
    return events.locate_in_server(guild.id, guild, channel)
