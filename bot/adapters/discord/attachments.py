"""What comes with a Discord message beside its text."""

from typing import Any
from urllib.parse import urlsplit

import discord

from emorag.core.errors import PlatformError
from emorag.core.media.sent import Sent, kind_of


def sent_with(message: discord.Message | discord.MessageSnapshot) -> tuple[Sent, ...]:
    stickers = (Sent("sticker", sticker.name) for sticker in message.stickers)
    return (*map(_sent, message.attachments), *stickers)


def _sent(file: discord.Attachment) -> Sent:
    return Sent(
        *(kind_of(file.content_type), file.filename, file.description or "", file.url, file.size),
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
