"""Keeps people's and files' text from acting as formatting in the bot's own messages."""

import re

from emorag.core.text.language import Text

_ACTIVE = re.compile(r"[\\*_`~|\[\]<>#]")


def plain(text: str | Text) -> str:
    return _ACTIVE.sub(r"\\\g<0>", str(text))


def spoken(name: str, text: str) -> str:
    """A player's words under their name, with no way to pass for another speaker's.

    Bold marks a speaker, so it becomes italic, and every further line is set in as a quote.
    """
    text = re.sub(r"(?<!\\)#(?=\s)", r"\\#", re.sub(r"\*{2,}", "*", text))
    lines = filter(str.strip, text.splitlines())
    return f"**{plain(name)}:** " + "\n> ".join(re.sub(r"_{2,}", "_", line) for line in lines)


def unescaped(text: str) -> str:
    return re.sub(rf"\\({_ACTIVE.pattern})", r"\1", text)


def printable(text: str) -> str:
    """A model or a card must not be able to drive a terminal with escape sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
