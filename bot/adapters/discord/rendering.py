"""Markdown as Discord needs it."""

from emorag.bot.adapters import markdown

LIMIT = 2000


def render(text: str) -> str:
    """Escape what Discord would swallow as markup, such as the stars of `2*3*4`."""
    return markdown.write(markdown.parse(text))


def split(text: str) -> list[str]:
    return markdown.split(text, LIMIT, lambda part: len(render(part)) <= LIMIT)
