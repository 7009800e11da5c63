"""Times as people write them."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from dateutil import parser

from emorag.core.errors import InputError
from emorag.core.memory.memory import Memory
from emorag.core.text.decoding import Where
from emorag.core.text.words import excerpt

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")
_CJK_DATE = re.compile(r"(\d{4})\s*[年년]\s*(\d{1,2})\s*[月월]\s*(\d{1,2})\s*[日일]")
_EPOCH = re.compile(r"\d{9,13}(\.\d+)?")
# In seconds this is the year 5138, so a larger number counts milliseconds.
_MILLISECONDS_FROM = 1e11
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))


def dated(lines: Sequence[tuple[Where, Memory]], refuse_unclear: bool = True) -> list[Memory]:
    """Reads the time that each line has as its label. `14/03/2024` settles `01/02/2024`."""
    pairs = (_DAY_AND_MONTH.search(line.time_label) for _, line in lines if line.time_label)
    orders = {int(p[1]) > 12 for p in pairs if p and (int(p[1]) > 12) != (int(p[2]) > 12)}
    day_first = orders.pop() if len(orders) == 1 else None
    memories = []
    for where, line in lines:
        if line.time_label is not None:
            try:
                time, label = read_time(line.time_label, where, day_first)
            except InputError:
                if refuse_unclear:
                    raise
                time, label = None, excerpt(line.time_label, 60)
            line = replace(line, time=time, time_label=label)
        memories.append(line)
    return memories


def read_time(
    value: object, where: Where, day_first: bool | None = None
) -> tuple[float | None, str | None]:
    """A timestamp, or for what is no calendar day (`spring 1887`) a label to show as it is."""
    text = "" if value is None else str(value).strip()
    if not text:
        return None, None
    if _EPOCH.fullmatch(text):
        return float(text) / (1000 if float(text) > _MILLISECONDS_FROM else 1), None
    match = _DAY_AND_MONTH.search(text)
    unclear = match and int(match[1]) != int(match[2]) and max(map(int, match.groups())) <= 12
    if unclear and day_first is None:
        raise InputError(
            "{place}: the time {time!r} could be day first or month first. Write it as YYYY-MM-DD.",
            place=where,
            time=text[:40],
        )
    spelled = _CJK_DATE.sub(r"\1-\2-\3 ", text[:100])
    try:
        with warnings.catch_warnings(action="ignore"):
            # A part that is missing from the text comes out differently under two defaults.
            one, other = (
                parser.parse(spelled, default=day, dayfirst=bool(unclear and day_first)).timestamp()
                for day in _DEFAULTS
            )
    except (ValueError, ArithmeticError):
        return None, excerpt(text, 60)
    return (one, None) if one == other else (None, excerpt(text, 60))
