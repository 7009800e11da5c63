"""Markdown as Discord needs it."""

import io
from collections.abc import Sequence

import discord

from emorag.bot.mail.messages import File, Outgoing, Speaker
from emorag.bot.words import markdown

LIMIT = 2000
_ROOM = LIMIT - markdown.LABEL_ROOM


def render(text: str, speaker: Speaker | None = None) -> str:
    """Escape what Discord would swallow as markup, such as the stars of `2*3*4`."""
    label = markdown.label(speaker.name, text) if speaker else ""
    return label + markdown.write(markdown.parse(text))


def split(text: str) -> list[str]:
    return markdown.split(text, _ROOM, lambda part: len(render(part)) <= _ROOM)


def uploads(files: Sequence[File]) -> list[discord.File]:
    """Good for one request: the library closes them."""
    return [discord.File(io.BytesIO(file.data), file.name) for file in files]


def uploads_of(message: Outgoing) -> list[discord.File]:
    return uploads([*message.files, message.face] if message.face else message.files)


def embeds(message: Outgoing) -> list[discord.Embed]:
    """An avatar needs a public address, and a thumbnail can be an upload."""
    if message.face is None:
        return []
    return [discord.Embed().set_thumbnail(url=f"attachment://{message.face.name}")]
