"""Lets background model calls give way to live chat."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from emorag.core.models.chat import ChatModel, Completion
from emorag.core.models.wrapper import ModelWrapper, Request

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


class BackgroundModel(ModelWrapper):
    def __init__(self, model: ChatModel, traffic: Traffic) -> None:
        super().__init__(model)
        self._traffic = traffic

    async def _call(self, request: Request) -> Completion:
        await self._traffic.give_way()
        return await super()._call(request)
