"""Sticky entries and cooldowns, counted in messages as SillyTavern counts them.

Each reply stores the timers that it leaves, so a retry or an undo takes them back.
"""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from emorag.core.cast.lore.entry import Entry

STICKS, COOLS, RESTS = "sticks", "cools", "rests"
"""An entry cools from when it fired, and rests from when it stopped sticking."""
Stored: TypeAlias = Mapping[str, tuple[str, int]]
"""By an entry's edition: its state, and how many messages the scene had when that began."""


class Timers:
    """As they stand when the scene has `count` messages."""

    def __init__(self, entries: Iterable[Entry], stored: Stored, count: int) -> None:
        self._count = count
        self._running: dict[str, tuple[str, int]] = {}
        for entry in (each for each in entries if each.edition in stored):
            state, since = stored[entry.edition]
            if count <= since and state != RESTS:
                continue
            if state == STICKS and count >= since + entry.sticky:
                state, since = RESTS, count
            if state == STICKS or (entry.cooldown and count < since + entry.cooldown):
                self._running[entry.edition] = state, since

    def holds(self, entry: Entry) -> bool:
        return self._state(entry) == STICKS

    def bars(self, entry: Entry) -> bool:
        return self._state(entry) in (COOLS, RESTS)

    def after(self, prompted: Iterable[Entry]) -> Stored:
        """An entry that fires again while it sticks stays no longer for that."""
        started = {
            entry.edition: (STICKS if entry.sticky else COOLS, self._count)
            for entry in prompted
            if entry.edition
        }
        return started | self._running

    def _state(self, entry: Entry) -> str:
        return self._running.get(entry.edition, ("", 0))[0]
