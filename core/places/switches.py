"""What /channel sets."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from emorag.core.errors import InputError
from emorag.core.places.style import AUTO, FORMS, LENGTHS, PERSONS
from emorag.core.text.clock import HOUR
from emorag.core.text.words import one_of

OFF = "off"
MAX_DICE_BOTS = 10
_HOUR = r"(\d{1,2})(?:[:.]00)? ?(am|pm)?"
_HOURS = re.compile(rf"{_HOUR} ?(?:-|–|to) ?{_HOUR}")
_SPAN = re.compile(r"(\d{1,3}) ?(h|hours?|d|days?)")
_BOT = re.compile(r"(?:<@!?|discord:|telegram:)?([0-9]{1,20})>?")


@dataclass(frozen=True)
class Switch:
    meaning: str
    values: Sequence[str]
    """The first is the default. With `read`, they are only examples."""
    read: Callable[[str], str] | None = None

    def checked(self, typed: str) -> str:
        """Returns the value as it is stored."""
        typed = " ".join(typed.lower().split())
        return self.read(typed) if self.read else one_of(typed, self.values)


def _quiet_hours(typed: str) -> str:
    if typed == OFF:
        return OFF
    if match := _HOURS.fullmatch(typed):
        pairs = (match[1], match[2]), (match[3], match[4])
        start, end = (int(n) % 12 + 12 * (half == "pm") if half else int(n) for n, half in pairs)
        if start <= 24 and end <= 24 and start % 24 != end % 24:
            return f"{start % 24}-{end % 24}"
    raise InputError("Give quiet hours as two whole hours, such as 22-8, or off.")


def is_quiet(hours: str, hour: int) -> bool:
    if hours == OFF:
        return False
    start, end = map(int, hours.split("-"))
    return (hour - start) % 24 < (end - start) % 24


def _silence(typed: str) -> str:
    match = _SPAN.fullmatch(typed)
    if not match or not HOUR <= seconds_in(span := match[1] + match[2][0]) <= 30 * 24 * HOUR:
        raise InputError("Give a silence from 1h to 30d, such as 12h or 2d.")
    return span


def seconds_in(span: str) -> int:
    return int(span[:-1]) * HOUR * (24 if span.endswith("d") else 1)


def _bots(typed: str) -> str:
    if typed == OFF:
        return OFF
    found = [_BOT.fullmatch(word) for word in re.findall(r"[^\s,<>]+|<[^<>]*>", typed)]
    ids = dict.fromkeys(match[1] for match in found if match)
    if not all(found) or not 1 <= len(ids) <= MAX_DICE_BOTS:
        raise InputError(f"Give up to {MAX_DICE_BOTS} bots by mention or id, or off.")
    return ",".join(ids)


SWITCHES = {
    "answer": Switch("what they answer", ("addressed", "listening", "everything")),
    "follow-up": Switch("just after a reply, that player needs no name", ("on", OFF)),
    "length": Switch("how long replies are", (AUTO, *LENGTHS)),
    "style": Switch("how replies are written", (AUTO, *FORMS)),
    "person": Switch("whether they narrate as I, or as he or she", (AUTO, *PERSONS)),
    "voice": Switch("a lone character posts under its own name", (AUTO, "own")),
    "buttons": Switch("buttons under each reply", ("on", OFF)),
    "speech": Switch("when replies also come as voice notes", ("never", "answer", "always")),
    "faces": Switch("a character that has faces shows them", ("on", OFF)),
    "banter": Switch("how often they may answer each other", ("2", "0", "1", "3", "4")),
    "adult": Switch("lets in characters marked adult", (OFF, "on")),
    "dice": Switch("the dice bots that are heard while listening", (OFF,), _bots),
    "speak-first": Switch("a character breaks a long silence", (OFF, "on")),
    "silence": Switch("how long that silence is", ("12h", "3h", "2d"), _silence),
    "join-in": Switch("a character joins talk that touches a strong memory", (OFF, "on")),
    "quiet": Switch("the hours with no unasked messages", ("22-8", OFF), _quiet_hours),
    "unasked": Switch("the most unasked messages a day", ("2", "1", "3", "5", "10")),
}
