"""Keeps people's and files' text from acting as formatting in the bot's own messages."""

import re

_ACTIVE = re.compile(r"[\\*_`~|\[\]<>#]")


def plain(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text)


def unescaped(text: str) -> str:
    return re.sub(rf"\\({_ACTIVE.pattern})", r"\1", text)
