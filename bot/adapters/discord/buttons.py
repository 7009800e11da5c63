"""Buttons that carry their whole meaning in their id, so that they outlive the process."""

import re
from collections.abc import Sequence
from dataclasses import replace

import discord

from emorag.bot.adapters.discord.slash import SlashCall
from emorag.bot.mail.adapter import Host
from emorag.bot.mail.messages import Button, Invocation
from emorag.core.places.place import Place

_DATA = re.compile(r"([a-z0-9_-]{1,32}):(.*)")
_MAX_DATA, _MAX_LABEL, _MAX_BUTTONS = 100, 80, 25


def view(buttons: Sequence[Button]) -> discord.ui.View:
    """A button that Discord would refuse is left out, rather than losing the message."""
    layout = discord.ui.View(timeout=None)
    labels = {f"{button.command}:{button.argument}": button.label for button in buttons}
    for data, label in list(labels.items())[:_MAX_BUTTONS]:
        if read(data):
            layout.add_item(discord.ui.Button(label=label[:_MAX_LABEL], custom_id=data))
    # The library keeps every running view in memory for good.
    layout.stop()
    return layout


def read(data: str) -> tuple[str, str] | None:
    """The command and its argument."""
    match = _DATA.fullmatch(data)
    return (match[1], match[2]) if match and len(data) <= _MAX_DATA else None


class Press(SlashCall):
    # A press has no thinking state: its "original response" is the message with the button.
    _thinks = False

    def __init__(
        self, host: Host, interaction: discord.Interaction, place: Place, name: str, argument: str
    ) -> None:
        super().__init__(host, interaction, place)
        self._name = name
        self._argument = argument
        self._ephemeral = True

    def invocation(self) -> Invocation:
        return replace(super().invocation(), arguments=self._argument, pressed=True)
