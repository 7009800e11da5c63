"""The present, and how long ago things were, in words."""

import asyncio
import zoneinfo
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from emorag.core.errors import InputError

HOUR, DAY = 3600, 86400
LONG_GAP = 6 * HOUR
# Each unit takes over at twice its length, so that nothing is rounded by more than a quarter.
_UNITS = (
    ("year", 365.25 * DAY),
    ("month", 30.44 * DAY),
    ("week", 7 * DAY),
    ("day", DAY),
    ("hour", HOUR),
    ("minute", 60),
)


@dataclass(frozen=True)
class Clock:
    now: float
    zone: str = "UTC"

    def present(self) -> str:
        """Such as `Saturday 26 December 2026, 09:15`."""
        local = datetime.fromtimestamp(self.now, zoneinfo.ZoneInfo(self.zone))
        return f"{local:%A} {local.day} {local:%B %Y, %H:%M}"

    def ago(self, time: float) -> str:
        return f"{duration(self.now - time)} ago"


def duration(seconds: float) -> str:
    """Such as `3 weeks`."""
    for unit, length in _UNITS:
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
        raise InputError(f"{typed[:40]!r} is not a time zone such as Europe/Paris or UTC.")
    return zones[typed.lower()]
