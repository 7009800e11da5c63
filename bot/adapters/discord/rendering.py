"""Markdown as Discord needs it."""

import io
from collections.abc import Sequence

import discord

from emorag.bot.adapters import markdown
from emorag.bot.messages import File

LIMIT = 2000


def render(text: str) -> str:
    """Escape what Discord would swallow as markup, such as the stars of `2*3*4`."""
    return markdown.write(markdown.parse(text))


def split(text: str) -> list[str]:
    return markdown.split(text, LIMIT, lambda part: len(render(part)) <= LIMIT)


def uploads(files: Sequence[File]) -> list[discord.File]:
    """Good for one request: the library closes them."""
    return [discord.File(io.BytesIO(file.data), file.name) for file in files]
