"""What one person can view in a server, for the web app."""

from functools import partial

import discord

from emorag.bot.adapters.discord import events, rights
from emorag.core.actions.account.places import Channel, Membership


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
        is_other_admin=partial(rights.manages, guild),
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
