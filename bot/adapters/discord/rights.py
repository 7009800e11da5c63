"""What the bot and the people in a server may view and do there."""

import logging
import re
from functools import partial

import discord

from emorag.bot.adapters.discord import events
from emorag.bot.adapters.discord.errors import FAILURES, describe
from emorag.core.actions.account.places import Channel, Membership

log = logging.getLogger(__name__)

_UNKNOWN_GUILD, _MISSING_ACCESS = 10004, 50001


async def is_member(client: discord.Client, guild_id: int) -> bool | None:
    """The cache would not do: it lacks other shards' servers, and those that are still loading."""
    try:
        await client.http.get_guild(guild_id, with_counts=False)
    except FAILURES as error:
        gone = getattr(error, "code", None) in (_UNKNOWN_GUILD, _MISSING_ACCESS)
        return False if gone else None
    return True


async def can_play(client: discord.Client, guild_id: int, user: int) -> bool | None:
    """Whether their roles let them write in some channel that the bot reads."""
    try:
        # The server may be another shard's, or still loading.
        cached = client.get_guild(guild_id)
        loaded = cached if cached and not cached.unavailable else None
        guild = loaded or await client.fetch_guild(guild_id, with_counts=False)
        member = await guild.fetch_member(user)
        channels = guild.channels if loaded else await guild.fetch_channels()
        bot = guild.me or await guild.fetch_member(client.user.id if client.user else 0)
    except (discord.NotFound, discord.Forbidden):
        return False
    except FAILURES:
        return None
    return not member.pending and any(
        _can_write(member, each) and each.permissions_for(bot).view_channel
        for each in channels
        if not isinstance(each, discord.CategoryChannel)
    )


def _can_write(member: discord.Member, channel: discord.abc.GuildChannel) -> bool:
    granted = channel.permissions_for(member)
    return granted.view_channel and (granted.send_messages or granted.send_messages_in_threads)


async def can_post(guild: discord.Guild, channel_id: int) -> bool:
    if guild.unavailable or guild.get_member(guild._state.self_id or 0) is None:
        return True
    try:
        # An archived thread is not cached, nor a private one that the bot is not in.
        channel = guild.get_channel_or_thread(channel_id) or await guild.fetch_channel(channel_id)
        granted = channel.permissions_for(guild.me)
    except FAILURES as error:
        return not isinstance(error, discord.Forbidden)
    if not isinstance(channel, discord.Thread):
        return granted.send_messages
    return granted.send_messages_in_threads and (granted.manage_threads or not channel.locked)


async def manages(guild: discord.Guild | None, person: str) -> bool:
    if guild is None or not re.fullmatch(r"discord:[0-9]{1,20}", person):
        return False
    if (user_id := events.snowflake(person)) == guild.owner_id:
        return True
    try:
        return (await guild.fetch_member(user_id)).guild_permissions.manage_guild
    except FAILURES as error:
        log.debug("Could not ask Discord who is an admin: %s", describe(error))
        return False


async def membership(guild: discord.Guild, person: str | None, at: str) -> Membership | None:
    """The bot has no list of members, so Discord is asked each time."""
    try:
        member = await guild.fetch_member(events.snowflake(person)) if person else None
    except discord.NotFound:
        return None
    channels = []
    for channel in _where_people_write(guild):
        place = events.locate_in_server(guild.id, guild, channel)
        if await _can_view(member, channel, at) if member else place.room is None:
            inside = f"{channel.parent} › " if isinstance(channel, discord.Thread) else ""
            channels.append(Channel(f"#{inside}{channel.name}", place))
    return Membership(
        channels,
        is_admin=bool(member and member.guild_permissions.manage_guild),
        is_other_admin=partial(manages, guild),
        roles=events.roles(member) if member else frozenset(),
    )


def _where_people_write(guild: discord.Guild) -> list[discord.abc.GuildChannel | discord.Thread]:
    """Each channel is followed by its active threads."""
    found: list[discord.abc.GuildChannel | discord.Thread] = []
    for parents in (guild.text_channels, guild.forums):
        for channel in parents:
            found += [channel, *channel.threads]
    return [*found, *guild.voice_channels]


async def _can_view(
    member: discord.Member, channel: discord.abc.GuildChannel | discord.Thread, at: str
) -> bool:
    granted = channel.permissions_for(member)
    private = isinstance(channel, discord.Thread) and channel.is_private()
    if not (granted.view_channel and granted.read_message_history):
        return False
    if not private or granted.manage_threads:
        return True
    # Each private thread would cost a request, so only the one that is asked for is looked into.
    if isinstance(channel, discord.Thread) and events.key(channel.id) == at:
        try:
            return bool(await channel.fetch_member(member.id))
        except (discord.NotFound, discord.Forbidden):
            return False
    return False
