"""A command, and what its handler is given."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from emorag.bot.adapters.base import Host
from emorag.bot.commands.spec import CommandSpec
from emorag.bot.engine import Engine
from emorag.bot.messages import File, Invocation, Reply
from emorag.bot.venue import Venue
from emorag.core.errors import InputError
from emorag.core.memory.scope import Person, Place


@dataclass(frozen=True)
class Call:
    invocation: Invocation
    venue: Venue
    by_owner: bool
    host: Host

    @property
    def engine(self) -> Engine:
        return self.venue.engine

    @property
    def place(self) -> Place:
        return self.invocation.place

    @property
    def sender(self) -> Person:
        return self.invocation.sender

    async def reply(self, *lines: str, files: Sequence[File] = ()) -> None:
        await self.invocation.respond(Reply("\n".join(lines), tuple(files)))

    async def by_admin(self) -> bool:
        """Asked afresh each time. In a DM, the person is in charge of their own chat."""
        return self.by_owner or self.place.private or await self.invocation.is_admin()

    async def require_admin(self) -> None:
        if not await self.by_admin():
            raise InputError("Only an admin of this community can do that.")

    def require_owner(self) -> None:
        if not self.by_owner:
            raise InputError("Only the bot's owner can do that.")


Suggestions: TypeAlias = Callable[[Venue], Awaitable[list[tuple[str, str]]]]
"""Gives each value with a label that it can also be found by."""


@dataclass(frozen=True)
class Command:
    spec: CommandSpec
    handler: Callable[..., Awaitable[None]]
    """Takes a `Call`, and the options that were given as keywords."""
    who: str = "anyone"
    """For help and the reference. The handler does the checking."""
    suggestions: Mapping[str, Suggestions] = field(default_factory=dict)
    slow: bool = False
    """Runs beside the conversation instead of holding it up, one at a time per community."""
    speaks: bool = False
    """Whether it puts a line into the scene, as a message would."""
