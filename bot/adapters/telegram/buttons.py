"""Buttons that carry their whole meaning in their data, so that they outlive the process."""

import re
from collections.abc import Sequence

from telegram import InlineKeyboardButton, InlineKeyboardMarkup

from emorag.bot.mail.messages import Button

_DATA = re.compile(r"([a-z0-9_-]{1,32}):(.*)")
_MAX_BYTES, _PER_ROW = 64, 4


def keyboard(buttons: Sequence[Button]) -> InlineKeyboardMarkup | None:
    """A button that Telegram would refuse is left out, rather than losing the message."""
    keys = [
        InlineKeyboardButton(button.label, callback_data=data)
        for button in buttons
        if read(data := f"{button.command}:{button.argument}")
    ]
    rows = [keys[at : at + _PER_ROW] for at in range(0, len(keys), _PER_ROW)]
    return InlineKeyboardMarkup(rows) if rows else None


def read(data: str) -> tuple[str, str] | None:
    """The command and its argument. A client can send any data it likes."""
    match = _DATA.fullmatch(data)
    fits = len(data.encode(errors="replace")) <= _MAX_BYTES
    return (match[1], match[2]) if match and fits else None
