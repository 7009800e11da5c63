"""Reads what people wrote, edited and deleted while the bot was not listening."""

import logging
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import discord

from emorag.bot.adapters.discord import events
from emorag.bot.adapters.discord.errors import FAILURES, describe
from emorag.bot.adapters.discord.pairing import PAIRING_SECONDS
from emorag.bot.mail.messages import Incoming

log = logging.getLogger(__name__)

WINDOW = timedelta(hours=24)
MOST_MESSAGES = 500
_PAGE = 100
_MOST_NICKNAMES = 20
_UNKNOWN_MESSAGE = 10008


@dataclass(frozen=True)
class Missed:
    """Each is in order, oldest first."""

    new: list[Incoming]
    edited: list[Incoming]
    """Kept messages that were edited at some time, which may be before the bot went away."""
    deleted: list[str]


def readable_channels(guild: discord.Guild) -> list[Any]:
    me = guild.get_member(guild._state.self_id or 0)
    return [
        channel
        for channel in (*guild.channels, *guild.threads)
        if isinstance(channel, discord.abc.Messageable) and (me is None or _may_read(channel, me))
    ]


def may_have_news(channel: Any, after: int) -> bool:
    return channel.last_message_id is None or channel.last_message_id > after


def earliest(after: int, guild: discord.Guild | None = None) -> int:
    """Nothing older than the window is read, nor anything from before the bot was invited."""
    me = guild.get_member(guild._state.self_id or 0) if guild else None
    times = (discord.utils.utcnow() - WINDOW, me.joined_at if me else None)
    return max(after, *(discord.utils.time_snowflake(at) for at in times if at))


async def missed(client: discord.Client, channel: Any, after: int, kept: Collection[str]) -> Missed:
    """The latest messages after an id, and what became of those that the bot has kept."""
    numbers = set(map(events.snowflake, kept))
    found, reached = await _read(
        client, channel.id, min(after, min(numbers, default=after + 1) - 1)
    )
    absent = numbers.difference(int(raw["id"]) for raw in found)
    deleted = await _confirmed(client, channel.id, sorted(n for n in absent if n > reached))
    times = list(map(events.sent_at, deleted))

    def may_replace_one(raw: Any) -> bool:
        """A proxy bot's copy explains a deletion, even if it is too old to be answered."""
        at = events.sent_at(raw["id"])
        return bool(raw.get("webhook_id")) and any(0 <= at - t <= PAIRING_SECONDS for t in times)

    unknown = [raw for raw in found if int(raw["id"]) not in numbers]
    new = [raw for raw in unknown if int(raw["id"]) > after or may_replace_one(raw)]
    edited = [raw for raw in found if int(raw["id"]) in numbers and raw.get("edited_timestamp")]
    if channel.guild:
        people = [raw for raw in new if not raw["author"].get("bot")]
        await _add_nicknames(client, channel.guild.id, people)

    def messages(some: list[Any]) -> list[discord.Message]:
        state = client._connection
        return [discord.Message(state=state, channel=channel, data=raw) for raw in reversed(some)]

    return Missed(
        new=[line for each in messages(new) if (line := events.incoming(client, each))],
        edited=[line for each in messages(edited) if (line := events.edit(client, each))],
        deleted=deleted,
    )


async def is_gone(client: discord.Client, conversation: str, message_id: str) -> bool:
    """True only if Discord says so of this very message. Any other refusal is raised."""
    try:
        await client.http.get_message(events.snowflake(conversation), events.snowflake(message_id))
    except discord.NotFound as error:
        if error.code != _UNKNOWN_MESSAGE:
            raise
        return True
    return False


async def _read(client: discord.Client, channel_id: int, after: int) -> tuple[list[Any], float]:
    """The latest messages after an id, newest first, and the id back to which they were read."""
    found: list[Any] = []
    try:
        while len(found) < MOST_MESSAGES:
            before = found[-1]["id"] if found else None
            page = await client.http.logs_from(channel_id, _PAGE, before=before)
            found += (fresh := [raw for raw in page if int(raw["id"]) > after])
            if len(fresh) < _PAGE:
                return found, after
    except FAILURES as error:
        log.warning("Could not catch up on %s: %s", events.key(channel_id), describe(error))
    return found, int(found[-1]["id"]) if found else math.inf


async def _confirmed(client: discord.Client, channel_id: int, absent: Sequence[int]) -> list[str]:
    """Absence proves nothing: Discord answers with an empty history where it may not be read."""
    here, deleted = events.key(channel_id), []
    try:
        for message_id in map(events.key, absent):
            if await is_gone(client, here, message_id):
                deleted.append(message_id)
    except FAILURES as error:
        log.warning("Could not look for deletions in %s: %s", here, describe(error))
    return deleted


def _may_read(channel: Any, me: discord.Member) -> bool:
    # A thread whose parent is not cached has no known permissions.
    with suppress(discord.ClientException):
        return bool(channel.permissions_for(me).read_message_history)
    return True


async def _add_nicknames(client: discord.Client, guild_id: int, found: Sequence[Any]) -> None:
    """History leaves out what people are called in the server."""
    for author in list(dict.fromkeys(raw["author"]["id"] for raw in found))[:_MOST_NICKNAMES]:
        with suppress(*FAILURES):
            member = await client.http.get_member(guild_id, author)
            for raw in found:
                if raw["author"]["id"] == author:
                    raw["member"] = member
