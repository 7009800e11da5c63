"""Reads structured answers from models that only roughly follow a format."""

import re
from collections.abc import Iterator
from typing import Any

import json_repair

MAX_ANSWER_CHARACTERS = 20_000
_NUMBER = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:%|/\s*\d+)?\s*")


def objects(answer: str) -> Iterator[dict[str, Any]]:
    """Every JSON object in an answer, however wrapped or damaged, with lower-case keys."""
    try:
        pending = [json_repair.loads(answer[:MAX_ANSWER_CHARACTERS])]
    except (ValueError, RecursionError):
        return
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield {str(key).strip().lower(): item for key, item in value.items()}
            pending.extend(reversed(value.values()))
        elif isinstance(value, list):
            pending.extend(reversed(value))


def number(value: object, lowest: float, highest: float) -> float | None:
    """`7`, `"7"`, `"7/10"` or `"70%"` as a number, if it is within the range."""
    match = _NUMBER.fullmatch(str(value))
    return float(match[1]) if match and lowest <= float(match[1]) <= highest else None
