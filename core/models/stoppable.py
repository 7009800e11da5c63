"""A model whose answer the reader can cut short."""

import asyncio
from typing import Any

from emorag.core.models.chat import ChatModel, Completion
from emorag.core.models.wrapper import ModelWrapper, Request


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
