"""The base of chat models that do something around another model's calls."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from emorag.core.models.chat import ChatModel, Completion, Message, OnText, Sampling


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float
    on_text: OnText | None
    sampling: Sampling | None = None


class ModelWrapper:
    """Subclasses extend `_call`."""

    def __init__(self, model: ChatModel) -> None:
        self.name = model.name
        self.is_small = model.is_small
        self._model = model

    async def context_tokens(self) -> int | None:
        return await self._model.context_tokens()

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        on_text: OnText | None = None,
        sampling: Sampling | None = None,
    ) -> Completion:
        return await self._call(Request(messages, max_tokens, temperature, on_text, sampling))

    async def close(self) -> None:
        """The wrapped model's owner closes it."""

    async def _call(self, request: Request) -> Completion:
        return await self._model.complete(
            request.messages,
            max_tokens=request.max_tokens,
            temperature=request.temperature,
            on_text=request.on_text,
            sampling=request.sampling,
        )


class Stoppable(ModelWrapper):
    """Once `stopped` has the text that the reader kept, the call ends, and that is its answer."""

    def __init__(self, model: ChatModel, stopped: asyncio.Future[str]) -> None:
        super().__init__(model)
        self._stopped = stopped

    async def _call(self, request: Request) -> Completion:
        call = asyncio.create_task(super()._call(request))
        either: list[asyncio.Future[Any]] = [call, self._stopped]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            call.cancel()
            await asyncio.wait([call])
        if call.cancelled():
            return Completion(self._stopped.result(), truncated=False, tokens=0)
        return call.result()
