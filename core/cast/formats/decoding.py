"""Bytes to text and JSON, with errors that name the file."""

from importlib.resources.abc import Traversable
from typing import Any

import pydantic_core
from pydantic import ValidationError

from emorag.core.errors import InputError

MAX_FILE_BYTES = 64 * 2**20


def read_bytes(file: Traversable) -> bytes:
    try:
        with file.open("rb") as stream:
            data: bytes = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{file.name} is over {MAX_FILE_BYTES >> 20} MiB. Split it into parts.")
    return data


def decode(data: bytes, name: str) -> str:
    advice = f"{name} is not UTF-8 text. Save it with the encoding UTF-8."
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(advice) from error
    if "\0" in text:
        raise InputError(advice)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: Traversable) -> str:
    return decode(read_bytes(file), file.name)


def parse_json(text: str | bytes, name: str) -> Any:
    """The parser refuses nesting past 200 levels and broken Unicode escapes."""
    try:
        return pydantic_core.from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from error


def invalid(name: str, error: ValidationError) -> InputError:
    wording = {"missing": "is missing", "extra_forbidden": "is not a known field"}
    problems = [
        f"`{'.'.join(map(str, problem['loc']))}` "
        + wording.get(problem["type"], problem["msg"].replace("Input ", "", 1))
        for problem in error.errors()[:5]
    ]
    return InputError(f"{name}: {'; '.join(problems)}.")
