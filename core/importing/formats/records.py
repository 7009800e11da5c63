"""JSON records: the lines of JSON Lines, or the items of an array."""

from collections.abc import Iterable
from typing import Any

from emorag.core.text.words import fold

Records = Iterable[tuple[str, Any]]
"""Each value, after the words that name its place in an error."""


def keys_of(record: Any) -> set[str]:
    return {key.strip().lower() for key in record} if isinstance(record, dict) else set()


def keyword(value: str) -> str:
    """A role or a type, however it was typed."""
    return fold(value).strip(" .")
