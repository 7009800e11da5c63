"""What comes with a Telegram message beside its text."""

import warnings
from datetime import timedelta

from telegram import Audio, Bot, ExternalReplyInfo, Message, Voice
from telegram.error import TelegramError

from emorag.bot.adapters.telegram import api
from emorag.core.errors import PlatformError
from emorag.core.media.sent import Sent, kind_of

_ENOUGH_PIXELS = 1024


def sent_with(message: Message | ExternalReplyInfo) -> tuple[Sent, ...]:
    if sizes := sorted(message.photo or (), key=lambda size: size.width * size.height):
        photo = next((s for s in sizes if max(s.width, s.height) >= _ENOUGH_PIXELS), sizes[-1])
        return (Sent("picture", source=photo.file_id, size=photo.file_size or 0),)
    if message.sticker:
        return (Sent("sticker", message.sticker.emoji or ""),)
    if sound := message.voice or message.audio:
        size = sound.file_size or 0
        return (Sent("voice", source=sound.file_id, size=size, seconds=_seconds(sound)),)
    if message.video or message.animation or message.video_note:
        return (Sent("video"),)
    if file := message.document:
        kind, name = kind_of(file.mime_type), file.file_name or ""
        return (Sent(kind, name, source=file.file_id, size=file.file_size or 0),)
    return ()


async def fetch(bot: Bot, file_id: str) -> bytes:
    """The file's address holds the token, so it goes nowhere else."""
    try:
        return bytes(await (await bot.get_file(file_id)).download_as_bytearray())
    except TelegramError as error:
        raise PlatformError(f"Could not fetch an attachment: {api.describe(error)}") from None


def _seconds(sound: Voice | Audio) -> float:
    # The library warns that the type will change; both types are handled.
    with warnings.catch_warnings(action="ignore"):
        length = sound.duration
    return length.total_seconds() if isinstance(length, timedelta) else length
