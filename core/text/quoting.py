"""Writes people's names and words into a prompt so that they cannot pass for its structure."""

import re

import regex

# Servers read these as the start of another role's message, wherever they stand.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>|</?SYS>>)|\[(?=/?(INST|SYSTEM_))"
)
_BRACKETS = str.maketrans("[]［］【】<>", "()()()()")
_LEADING_MARKS = regex.compile(r"\A[\s\-#*>|]+")


def defused(text: str) -> str:
    return _CONTROL_TOKEN.sub(r"\g<0> ", text)


def quoted(text: str) -> str:
    """Every line after the first is marked, so that none looks like another speaker's."""
    return defused("\n  > ".join(filter(str.strip, text.splitlines())))


def unbracketed(text: str) -> str:
    """With no square bracket left, text cannot close the frame that it is in or open another."""
    return text.replace("[", "(").replace("]", ")")


def spoken(speaker: str, text: str) -> str:
    name = _LEADING_MARKS.sub("", " ".join(speaker.split()).translate(_BRACKETS))
    return quoted(f"{name or 'Someone'}: {text}")
