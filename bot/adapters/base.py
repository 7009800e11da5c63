"""The seam between a platform and the rest of the bot."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from emorag.bot.commands.spec import CommandSpec
from emorag.bot.messages import Incoming, Invocation, Outgoing
from emorag.core.errors import PlatformError
from emorag.core.memory.scope import Person, Place


class UndeliverableError(PlatformError):
    """Sending again cannot help: the chat is gone, or the bot may not write there."""


@dataclass(frozen=True)
class Finding:
    """One line of `emorag doctor`."""

    subject: str
    ok: bool
    detail: str
    fatal: bool = True
    """Whether failing it stops the bot from working, rather than limiting it."""


class Host(Protocol):
    """What an adapter may ask of the router."""

    @property
    def commands(self) -> Sequence[CommandSpec]: ...

    async def receive(self, message: Incoming) -> None:
        """Returns once the message is stored or dropped; the answer comes through `send`.

        Call it in the order in which a conversation's messages arrived.
        """

    async def invoke(self, invocation: Invocation) -> asyncio.Future[None]:
        """Returns once the command is queued; the future ends with it and never fails."""

    async def suggest(
        self, place: Place, sender: Person, command: str, option: str, typed: str
    ) -> list[str]:
        """Completions for an option that has `autocomplete`."""

    async def connected(self, platform: str) -> None:
        """The adapter can send now."""

    async def settled(self) -> None:
        """Returns once everything queued has been answered."""


class Adapter(Protocol):
    platform: str

    async def serve(self, host: Host) -> None:
        """Pass events to the host until `close`. Raises `PlatformError` if it cannot."""

    async def stop_receiving(self) -> None:
        """Take no new events. Sending still works, so that queued turns can finish."""

    async def close(self) -> None: ...

    def split(self, text: str) -> list[str]:
        """Cut markdown into parts that each fit one message."""

    async def send(self, place: Place, message: Outgoing) -> str:
        """Returns the sent message's id, in the form of `Incoming.id`.

        Raises `UndeliverableError`, or `PlatformError` when a later attempt may succeed.
        """

    def typing(self, place: Place) -> AbstractAsyncContextManager[None]:
        """Show that a reply is being written. Never fails and never delays the reply."""
