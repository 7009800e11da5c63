"""Finds the day or month that a message asks about."""

import re
from dataclasses import dataclass

import numpy as np
from babel.dates import get_month_names

from emorag.core.arrays import Floats, Mask

_MONTHS = [name.lower() for _, name in sorted(get_month_names(locale="en").items())]
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? ?(?P<year>\d{4}))"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"\b{_DAY} (?:of )?{_MONTH}\b{_YEAR}?",
        rf"\b{_MONTH} {_DAY}\b{_YEAR}?",
        rf"\b{_MONTH}{_YEAR}",
        # Alone, "may" and "march" are usually verbs and "June" a name.
        rf"\b(?:in|of|during|last|early|late|mid)[ -]{_MONTH}\b",
        r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)\b",
        r"(?:(?P<year>\d{4})年)?(?P<month>\d{1,2})月(?:(?P<day>\d{1,2})[日号])?",
    )
]
# People tell of a thing for some days after it happened.
_DAYS_AFTER_A_DAY, _DAYS_FROM_A_MONTH = 8, 35


@dataclass(frozen=True)
class Period:
    year: int | None
    month: int
    day: int | None

    def covers(self, days: Floats) -> Mask:
        """`days` count from 1970, and are NaN where unknown. Without a year, any year counts."""
        inside = np.zeros(len(days), np.bool_)
        if np.isnan(days).all():
            return inside
        first, last = (1970 + int(day // 365.25) for day in (np.nanmin(days), np.nanmax(days)))
        for year in [self.year] if self.year else range(max(first - 1, last - 50), last + 2):
            month = np.datetime64((year - 1970) * 12 + self.month - 1, "M")
            start = int(month.astype("datetime64[D]").astype(int))
            if self.day:
                start, end = start + self.day - 2, start + self.day - 1 + _DAYS_AFTER_A_DAY
            else:
                end = start + _DAYS_FROM_A_MONTH
            inside |= (days >= start) & (days < end)
        return inside


def period_in(text: str) -> Period | None:
    for spelling in _SPELLINGS:
        if match := spelling.search(text.lower()):
            parts = match.groupdict()
            name = parts["month"]
            month = int(name) if name.isdecimal() else _MONTHS.index(name) + 1
            year, day = (int(parts.get(part) or 0) or None for part in ("year", "day"))
            return Period(year, month, day)
    return None
