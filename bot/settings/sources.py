"""What the environment and `.env` say, and what in them can have no effect."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from emorag.bot.settings import env_file, names
from emorag.bot.settings.env_file import Line
from emorag.bot.settings.model import NAMES, PREFIX
from emorag.bot.settings.pasted import unquoted
from emorag.core.text.decoding import read_text

# Anything else before an = may be part of a key.
_PLAIN_NAME = re.compile(r"(?:(?:[A-Z]{1,16}|[A-Z]?[a-z]{1,16})\d{0,2}(?:[_-]+|\Z))+")


@dataclass(frozen=True)
class Fault:
    message: str
    meant: Sequence[str]
    """The settings that it may have been meant to set."""
    text: str = field(repr=False)
    """What was written, which may hold a secret."""


@dataclass(frozen=True)
class Sources:
    file: Path
    has_file: bool
    values: Mapping[str, str] = field(repr=False)
    """By the setting's name. The environment comes before the file."""
    faults: Sequence[Fault]


def read_sources() -> Sources:
    file = Path(".env").absolute()
    # Virtual environments are often called .env too.
    has_file = os.access(file, os.F_OK) and not file.is_dir()
    lines = list(env_file.parse(read_text(file))) if has_file else []
    pairs = [*((line.name, line.value) for line in lines), *os.environ.items()]
    values = {
        name.upper(): value
        for name, value in pairs
        if name and name.upper() in NAMES and value and unquoted(value)
    }
    return Sources(file, has_file, values, [*_in_file(lines), *_in_environment(values, lines)])


def _in_file(lines: Sequence[Line]) -> Iterator[Fault]:
    variables = {name for line in lines for name in re.findall(r"\$\{([^}:]*)", line.text)}
    for line in lines:
        where, name = f".env, line {line.number}", (line.name or "").upper()
        if name in NAMES or line.name in variables or names.is_for_another_program(name):
            continue
        if line.name is None or line.value is None or not re.fullmatch(r"[\w.-]+", name):
            advice = "Write NAME=value with any quotes closed, or start a comment with #."
            yield Fault(
                f"{where} cannot be read. {advice}", _meant_by_unreadable(line.text), line.text
            )
        elif line.value:
            yield _unknown(where, line.name, line.value)


def _in_environment(values: Mapping[str, str], lines: Sequence[Line]) -> Iterator[Fault]:
    in_file = {line.name for line in lines}
    for typed, value in os.environ.items():
        name = typed.upper()
        if not value or name in NAMES or typed in in_file or names.is_for_another_program(name):
            continue
        # Kubernetes gives each service's address in that form.
        is_ours = name.startswith(PREFIX) and not value.startswith("tcp://")
        # Where the setting is given as well, the other name is there for another program.
        if is_ours or (names.is_near_miss(name) and values.keys().isdisjoint(names.meant_by(name))):
            yield _unknown("In the environment", typed, value)


def _unknown(where: str, name: str, value: str) -> Fault:
    meant = names.meant_by(name.upper())
    shown = name if _PLAIN_NAME.fullmatch(name) else "the name before ="
    advice = f"Did you mean {' or '.join(meant)}?" if meant else ".env.example lists them all."
    return Fault(f"{where}: {shown} is not a setting. {advice}", meant, value)


def _meant_by_unreadable(line: str) -> list[str]:
    if re.match(r"\W*https?://", line):
        return ["OPENAI_BASE_URL"]
    start = re.split(r"[:=]", line.upper())[0]
    return [name for part in (start, *start.split()) for name in names.meant_by(part)]
