"""Placeholders in a character's text."""

import re

_NAMES = re.compile(r"\{\{(char|user)\}\}", re.IGNORECASE)


def expand(text: str, character: str, user: str) -> str:
    return _NAMES.sub(lambda match: character if match[1].lower() == "char" else user, text)
