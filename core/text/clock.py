"""The present, and how long ago things were, in words."""

import asyncio
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from emorag.core.errors import InputError
from emorag.core.text.language import Count, Text, in_english

HOUR, DAY = 3600, 86400
LONG_GAP = 6 * HOUR
# Each unit takes over at twice its length, so that nothing is rounded by more than a quarter.
_UNITS: tuple[tuple[str, float, Callable[[int], Count]], ...] = (
    ("year", 365.25 * DAY, lambda n: Count("{count} year ago", "{count} years ago", n)),
    ("month", 30.44 * DAY, lambda n: Count("{count} month ago", "{count} months ago", n)),
    ("week", 7 * DAY, lambda n: Count("{count} week ago", "{count} weeks ago", n)),
    ("day", DAY, lambda n: Count("{count} day ago", "{count} days ago", n)),
    ("hour", HOUR, lambda n: Count("{count} hour ago", "{count} hours ago", n)),
    ("minute", 60, lambda n: Count("{count} minute ago", "{count} minutes ago", n)),
)


@dataclass(frozen=True)
class Clock:
    now: float
    zone: str = "UTC"

    @property
    def words(self) -> Text:
        """Such as `Saturday 26 December 2026, 09:15`."""
        local = datetime.fromtimestamp(self.now, zoneinfo.ZoneInfo(self.zone))
        return Text("{now:EEEE d MMMM y, HH:mm}", now=local)

    def present(self) -> str:
        """For prompts, as `ago` is."""
        return in_english(self.words)

    def ago(self, time: float) -> str:
        return f"{duration(self.now - time)} ago"

    def age(self, time: float) -> Text:
        """What `ago` says, for people."""
        for _, length, words in _UNITS:
            if self.now - time >= 2 * length:
                return words(round((self.now - time) / length))
        return Text("a moment ago")


def duration(seconds: float) -> str:
    """Such as `3 weeks`."""
    for unit, length, _ in _UNITS:
        if seconds >= 2 * length:
            return f"{round(seconds / length)} {unit}s"
    return "a moment"


def gap_mark(seconds: float) -> str:
    """What stands between two lines that are this far apart."""
    return f"[{duration(seconds)} later.]" if seconds >= LONG_GAP else ""


@cache
def time_zones() -> dict[str, str]:
    """By lower-case name. The first call reads the disk."""
    return {name.lower(): name for name in sorted(zoneinfo.available_timezones())}


async def zone_named(typed: str) -> str:
    zones = await asyncio.to_thread(time_zones)
    if typed.lower() not in zones:
        raise InputError(
            "{typed!r} is not a time zone such as Europe/Paris or UTC.", typed=typed[:40]
        )
    return zones[typed.lower()]
