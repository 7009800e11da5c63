"""Lets background model calls give way to live chat."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from emorag.core.models.chat import ChatModel, Completion, Message, OnText

# On a bot that is never quiet, background work still gets a call this often.
LONGEST_WAIT_SECONDS = 30.0


class Traffic:
    def __init__(self) -> None:
        self._live_turns = 0
        self._quiet = asyncio.Event()
        self._quiet.set()

    @contextmanager
    def live(self) -> Iterator[None]:
        self._live_turns += 1
        self._quiet.clear()
        try:
            yield
        finally:
            self._live_turns -= 1
            if not self._live_turns:
                self._quiet.set()

    async def give_way(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._quiet.wait(), LONGEST_WAIT_SECONDS)


class BackgroundModel:
    def __init__(self, model: ChatModel, traffic: Traffic) -> None:
        self.name = model.name
        self._model = model
        self._traffic = traffic

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        on_text: OnText | None = None,
    ) -> Completion:
        await self._traffic.give_way()
        return await self._model.complete(messages, max_tokens=max_tokens, temperature=temperature)

    async def close(self) -> None:
        """The wrapped model's owner closes it."""
