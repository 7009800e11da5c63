"""Markdown as Telegram's text and entities, which need no escaping."""

import re

from telegram import MessageEntity

from emorag.bot.words import markdown

LIMIT = 4096
MAX_ENTITIES = 100
_MAX_ALERT = 200
_ROOM = LIMIT - markdown.LABEL_ROOM

# Telegram finds @names by itself and notifies them. An invisible character after the @ stops it.
_JOINER = "\u2060"
_LINK_OR_MENTION = re.compile(rf"{markdown.URL.pattern}|(?<!\w)(@)(?=[A-Za-z0-9_])")


def render(text: str) -> tuple[str, list[MessageEntity]]:
    """Links stay as they were written, so a `tg://user` link never becomes a mention."""
    styled = markdown.parse(text)
    code = {at for span in styled.spans if span.verbatim for at in range(span.start, span.end)}
    pieces = _unmentioned(styled.text, except_at=code)
    offsets = [0]
    for piece in pieces:
        offsets.append(offsets[-1] + _utf16_length(piece))
    entities = [
        MessageEntity(
            span.style,
            offsets[span.start],
            offsets[span.end] - offsets[span.start],
            language=span.language or None,
        )
        for span in styled.spans
    ]
    return "".join(pieces), entities


def plain(text: str) -> str:
    return "".join(_unmentioned(markdown.parse(text).text, except_at=set()))


def length(text: str) -> int:
    return _utf16_length(plain(text))


def alert(text: str) -> str:
    """The plain words of a pop-up."""
    words = markdown.parse(text).text.strip()
    if _utf16_length(words) <= _MAX_ALERT:
        return words
    start = words.encode("utf-16-le", "surrogatepass")[: 2 * (_MAX_ALERT - 1)]
    return start.decode("utf-16-le", "ignore") + "…"


def split(text: str) -> list[str]:
    return markdown.split(text, _ROOM, _fits)


def _fits(part: str) -> bool:
    """With room for a speaker's label, which is an entity too."""
    return length(part) <= _ROOM and len(markdown.parse(part).spans) < MAX_ENTITIES


def _unmentioned(text: str, except_at: set[int]) -> list[str]:
    """One piece for each character, so that positions in `text` still apply."""
    pieces = list(text)
    for match in _LINK_OR_MENTION.finditer(text):
        if match[1] and match.start() not in except_at:
            pieces[match.start()] += _JOINER
    return pieces


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
