"""Discord's messages, people and channels in the bot's terms."""

import re
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import discord

from emorag.bot.adapters.discord import audiences
from emorag.bot.mail.messages import Incoming
from emorag.core.conversation.message import UNKNOWN_AUTHOR, Quote
from emorag.core.errors import PlatformError
from emorag.core.media.sent import Sent, kind_of
from emorag.core.places.place import Person, Place

_MENTION = re.compile(r"<(@[!&]?|#)(\d+)>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
# PluralKit also takes its own mention as a prefix.
_PROXY_COMMAND = re.compile(r"\s*(?:pk[;!]|tul!|<@!?466378653216014359>)", re.IGNORECASE)
_RATED = (discord.TextChannel, discord.VoiceChannel, discord.StageChannel, discord.Thread)
_RESULT_WITHIN = timedelta(minutes=15)
_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)


def sent_with(message: discord.Message | discord.MessageSnapshot) -> tuple[Sent, ...]:
    stickers = (Sent("sticker", sticker.name) for sticker in message.stickers)
    return (*map(_sent, message.attachments), *stickers)


def _sent(file: discord.Attachment) -> Sent:
    return Sent(
        kind_of(file.content_type),
        file.filename,
        file.description or "",
        file.url,
        file.size,
        pixels=(file.width or 0) * (file.height or 0),
        seconds=file.duration or 0,
    )


async def fetch(client: discord.Client, channel: int, message: int, url: str) -> bytes:
    """An address lasts about a day. After that, the message gives a fresh one."""
    try:
        return await client.http.get_from_cdn(url)
    except (discord.NotFound, discord.Forbidden):
        fresh: Any = await client.http.get_message(channel, message)
    forwarded = (snapshot["message"] for snapshot in fresh.get("message_snapshots", ()))
    for file in (file for part in (fresh, *forwarded) for file in part["attachments"]):
        if urlsplit(file["url"]).path == urlsplit(url).path:
            return await client.http.get_from_cdn(file["url"])
    raise PlatformError("The attachment is gone.")


def key(snowflake: int) -> str:
    return f"discord:{snowflake}"


def snowflake(key: str) -> int:
    return int(key.removeprefix("discord:"))


def sent_at(message_id: str) -> float:
    return discord.utils.snowflake_time(snowflake(message_id)).timestamp()


def person(user: discord.User | discord.Member) -> Person:
    return Person(key(user.id), user.display_name)


def roles(user: discord.User | discord.Member) -> frozenset[str]:
    # The public `roles` leaves out whatever is not cached.
    return frozenset(map(key, user._roles if isinstance(user, discord.Member) else ()))


def locate(
    client: discord.Client, guild_id: int | None, channel: discord.abc.Snowflake, sender: Person
) -> Place:
    if guild_id is None:
        return Place(key(channel.id), sender.id, private=True)
    return locate_in_server(guild_id, client.get_guild(guild_id), channel)


def locate_in_server(
    guild_id: int, guild: discord.Guild | None, channel: discord.abc.Snowflake
) -> Place:
    here = key(channel.id)
    adult = isinstance(channel, _RATED) and channel.is_nsfw()
    audience, parent = channel.id, None
    if isinstance(channel, discord.Thread):
        parent = key(channel.parent_id)
        if channel.is_private():
            return Place(here, key(guild_id), room=here, parent=parent, age_restricted=adult)
        audience = channel.parent_id
    room = None if audiences.is_open(guild, audience) else key(audience)
    return Place(here, key(guild_id), room=room, parent=parent, age_restricted=adult)


def incoming(
    client: discord.Client, message: discord.Message, *, allow_blank: bool = False
) -> Incoming | None:
    """None for the bot's own messages, proxy bots' commands, and those with no words or media."""
    from_bot = message.author.bot or message.webhook_id is not None
    if client.user is None or is_own(client, message) or not (from_bot or message.type in _SPOKEN):
        return None
    if not from_bot and _PROXY_COMMAND.match(message.content):
        return None
    is_copy = bool(message.webhook_id and not message.interaction_metadata)
    written = _with_embeds(message) if from_bot and not is_copy else message.content
    forward = _forward(message)
    media = (Sent("forward"),) if forward else sent_with(message)
    if not (allow_blank or written.strip() or media):
        return None

    own_ids = {client.user.id}
    if message.guild and message.guild.self_role:
        own_ids.add(message.guild.self_role.id)
    own_mention = re.compile(rf"<@[!&]?(?:{'|'.join(map(str, own_ids))})> ?")
    text, mentions = own_mention.subn("", written)

    # A forward refers to its original, which may be anywhere, and is no reply to it.
    reference = None if message.message_snapshots else message.reference
    resolved = reference.resolved if reference else None
    quoted = resolved if isinstance(resolved, discord.Message) else None
    answers_bot = client.user in message.mentions or bool(quoted and is_own(client, quoted))
    sender = person(message.author)
    place = locate(client, server_of(message), message.channel, sender)
    return Incoming(
        id=key(message.id),
        place=place,
        sender=sender,
        text=_readable(message, text),
        addressed=place.private or mentions > 0 or answers_bot,
        replied_to=key(reference.message_id) if reference and reference.message_id else None,
        quote=_quote(quoted) if quoted else forward,
        sent_at=message.created_at.timestamp(),
        from_bot=from_bot,
        alias=sender.name if is_copy else "",
        media=media,
        in_history=not message.flags.ephemeral,
        edited_at=message.edited_at.isoformat() if message.edited_at else "",
    )


def _readable(message: discord.Message, written: str) -> str:
    text = _MENTION.sub(lambda match: _name(message, match[1], int(match[2])), written)
    return _CUSTOM_EMOJI.sub(r"\1", text).strip()


def _with_embeds(message: discord.Message | discord.MessageSnapshot) -> str:
    """Dice bots often put their result in an embed."""
    parts: list[str | None] = [message.content]
    for embed in message.embeds:
        parts += [embed.title, embed.description, *(f"{f.name}: {f.value}" for f in embed.fields)]
    return "\n".join(filter(None, parts))


def _quote(message: discord.Message) -> Quote | None:
    text, media = _readable(message, _with_embeds(message)), sent_with(message)
    return Quote(person(message.author), text, media) if text or media else _forward(message)


def _forward(message: discord.Message) -> Quote | None:
    """Discord does not say who wrote the original."""
    parts = message.message_snapshots
    text = _readable(message, "\n".join(map(_with_embeds, parts)))
    media = tuple(sent for part in parts for sent in sent_with(part))
    if not (text or media):
        return None
    original = message.reference.message_id if message.reference else None
    origin = key(original) if original else None
    return Quote(UNKNOWN_AUTHOR, text, media, forwarded=True, origin=origin)


def edit(client: discord.Client, message: discord.Message) -> Incoming | None:
    """None for an update that is not an edit, such as a link's preview appearing."""
    if message.edited_at is None:
        return None
    readable = client.intents.message_content or server_of(message) is None
    return incoming(client, message, allow_blank=readable)


def late_result(client: discord.Client, message: discord.Message) -> Incoming | None:
    """A bot may answer a slash command with an empty message, and fill it in later."""
    is_fresh = discord.utils.utcnow() - message.created_at < _RESULT_WITHIN
    return incoming(client, message) if message.interaction_metadata and is_fresh else None


def is_own(client: discord.Client, message: discord.Message) -> bool:
    by_webhook = message.webhook_id is not None and message.application_id == client.application_id
    return by_webhook or message.author == client.user


def server_of(message: discord.Message) -> int | None:
    # `message.guild` is None for a server that is not cached yet, which must not pass for a DM.
    if isinstance(message.channel, discord.PartialMessageable):
        return message.channel.guild_id
    return message.guild.id if message.guild else None


def _name(message: discord.Message, kind: str, target: int) -> str:
    guild = message.guild
    if kind == "#":
        channel = guild.get_channel_or_thread(target) if guild else None
        return f"#{channel.name if channel else 'channel'}"
    if kind == "@&":
        role = guild.get_role(target) if guild else None
        return f"@{role.name if role else 'role'}"
    user = discord.utils.get(message.mentions, id=target)
    return f"@{user.display_name if user else 'someone'}"
