"""Loads what the environment, `.env` and the web app say, and finds what can have no effect."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from emorag.bot.settings import env_file, names, saved
from emorag.bot.settings.env_file import Line
from emorag.bot.settings.model import NAMES, PREFIX, Settings, problems
from emorag.bot.settings.values import unquoted
from emorag.core.errors import ConflictError, EmoragError, InputError
from emorag.core.models.server.providers import OPENAI_URL
from emorag.core.text.decoding import read_text

_OPENAI = re.compile(r"https://api\.openai\.com(?![\w.@:-])")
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


def load_settings(sources: Sources | None = None) -> Settings:
    """Puts the sources together. All wrong values come in one message."""
    sources = sources or read_sources()
    _keep_key_from_wrong_server(sources)
    try:
        given = Settings.model_validate({NAMES[n]: value for n, value in sources.values.items()})
    except ValidationError as error:
        wrong = "; ".join(problems(error))
        raise EmoragError(f"Correct these in .env or the environment: {wrong}.") from None
    try:
        return given.with_saved(saved.read(given.home))
    except ConflictError:
        raise
    except InputError:
        raise saved.damaged(given.home) from None


def _keep_key_from_wrong_server(sources: Sources) -> None:
    """A key with no address goes to OpenAI, so an address that was not understood is fatal."""
    if "OPENAI_API_KEY" not in sources.values or "OPENAI_BASE_URL" in sources.values:
        return
    for fault in sources.faults:
        if "OPENAI_BASE_URL" in fault.meant and not _OPENAI.search(fault.text):
            raise EmoragError(
                f"{fault.message} Nothing was sent, because OPENAI_API_KEY would go to OpenAI. "
                f"If it should, set OPENAI_BASE_URL={OPENAI_URL}."
            )
