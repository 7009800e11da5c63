"""Bytes to text and JSON, with errors that name the file."""

from collections.abc import Iterator
from importlib.resources.abc import Traversable
from typing import Any, TypeVar

import pydantic_core
from pydantic import BaseModel, ValidationError

from emorag.core.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
# A card or a lorebook is an object. Only an array holds a long run of records.
MAX_OBJECT_VALUES, MAX_ARRAY_VALUES = 1_000_000, 10_000_000
_Model = TypeVar("_Model", bound=BaseModel)


def read_bytes(file: Traversable) -> bytes:
    try:
        with file.open("rb") as stream:
            data: bytes = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    check_size(len(data), file.name)
    return data


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is over {MAX_FILE_BYTES >> 20} MiB. Split it into parts.")


def decode(data: bytes, name: str, errors: str = "strict") -> str:
    """The one place where a person's bytes become text. Every line then ends in a line feed.

    With `errors="replace"`, nothing is refused, and null characters are dropped.
    """
    import chardet

    # Without the encodings of DOS and mainframes, a short file is more surely told right.
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1)["encoding"]
    refusal = InputError(f"{name} is not text, or is damaged. Save it as UTF-8 text.")
    try:
        text = data.decode(encoding or "utf-8", errors)
    except UnicodeDecodeError as error:
        raise refusal from error
    if errors == "strict" and "\0" in text:
        raise refusal
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: Traversable) -> str:
    return decode(read_bytes(file), file.name)


def parse_json(text: str | bytes, name: str, object_values: int = MAX_OBJECT_VALUES) -> Any:
    """The parser refuses nesting past 200 levels and broken Unicode escapes."""
    _check_values(text, name, object_values)
    try:
        return pydantic_core.from_json(text, allow_inf_nan=False)
    except ValueError as error:
        # One line of a longer file is not that file's line 1.
        one_line = "\n" not in text if isinstance(text, str) else b"\n" not in text
        cause = str(error).replace("line 1 column", "column") if one_line else error
        raise InputError(f"{name} is not valid JSON: {cause}.") from error


def _check_values(text: str | bytes, name: str, object_values: int) -> None:
    """The parser holds the GIL, and takes tens of bytes of memory for a value of two."""
    if len(text) <= MAX_OBJECT_VALUES:
        return
    written = text if isinstance(text, str) else text.decode("latin-1")
    most = MAX_ARRAY_VALUES if written.lstrip().startswith("[") else object_values
    if sum(map(written.count, ",[{")) > most:
        raise InputError(f"{name} has over {most:,} JSON values, going by its commas and brackets.")


def json_lines(text: str, name: str) -> Iterator[tuple[str, Any]]:
    """Each line's value, after the words that name the line in an error."""
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            where = f"{name}, line {number}"
            yield where, parse_json(line, where)


def json_items(values: list[Any], name: str) -> Iterator[tuple[str, Any]]:
    return ((f"{name}, item {number}", value) for number, value in enumerate(values, start=1))


def validated(model: type[_Model], record: Any, where: str) -> _Model:
    if not isinstance(record, dict):
        raise InputError(f"{where} must be a JSON object.")
    try:
        return model.model_validate({key.strip().lower(): v for key, v in record.items()})
    except ValidationError as error:
        raise invalid(where, error) from error


def invalid(name: str, error: ValidationError) -> InputError:
    wording = {"missing": "is missing", "extra_forbidden": "is not a known field"}
    problems = [
        f"`{'.'.join(map(str, problem['loc']))}` "
        + wording.get(problem["type"], problem["msg"].replace("Input ", "", 1))
        for problem in error.errors()[:5]
    ]
    return InputError(f"{name}: {'; '.join(problems)}.")
