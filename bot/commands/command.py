"""A command, and what its handler is given."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from emorag.bot.adapters.base import Host
from emorag.bot.commands.spec import CommandSpec
from emorag.bot.courier import Courier
from emorag.bot.engine import Engine
from emorag.bot.messages import File, Invocation, Reply
from emorag.bot.play.turns import Turns
from emorag.bot.venue import Venue
from emorag.core.errors import InputError
from emorag.core.memory.scope import Person, Place
from emorag.core.storage import members
from emorag.core.text import tidy_name


@dataclass(frozen=True)
class Call:
    invocation: Invocation
    venue: Venue
    by_owner: bool
    host: Host
    turns: Turns
    courier: Courier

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
        if self.by_owner or self.place.private:
            return True
        keys = [self.sender.id, *self.invocation.roles]
        known = await members.among(self.engine.database, self.place.community, keys)
        return any(row["manager"] for row in known.values()) or await self.invocation.is_admin()

    async def require_admin(
        self, refusal: str = "Only an admin of this community can do that."
    ) -> None:
        if not await self.by_admin():
            raise InputError(refusal)

    async def audit(self, action: str) -> None:
        """`action` must hold nothing that a person typed freely."""
        if not self.place.private:
            async with self.engine.database.transaction() as tx:
                await members.record_change(tx, self.place.community, self.sender.id, action)

    async def player_name(self) -> str:
        known = await members.among(self.engine.database, self.place.community, [self.sender.id])
        persona = known[self.sender.id]["persona_name"] if known else None
        return tidy_name(persona or self.sender.name)

    async def vet(self, text: str, most_characters: int) -> None:
        """For a person's text that is to go into prompts."""
        if len(text) > most_characters:
            raise InputError(f"That is over {most_characters:,} characters. Make it shorter.")
        await self.engine.moderate([text])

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
    costly: bool = False
    """Calls the model, and so counts against the rate limit as a message does."""
    speaks: bool = False
    """Whether it puts a line into the scene, as a message would."""
