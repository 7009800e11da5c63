"""Replies that are being written. They go on whether or not a browser is watching."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import TypeAlias

from emorag.core.conversation.reply.live import Watcher
from emorag.core.errors import EmoragError, InputError
from emorag.core.places.place import Place

log = logging.getLogger(__name__)

Write: TypeAlias = Callable[[Watcher], Coroutine[None, None, str]]
"""Writes the replies and stores them. It returns a notice for the person, which may be empty."""


@dataclass(frozen=True)
class Writing:
    conversation: str
    typed: str
    """The message that is answered. It is empty for a retry or a continuation."""
    watcher: Watcher
    task: asyncio.Task[str]

    @property
    def unstored(self) -> str:
        """What was typed, until it is stored with the first reply."""
        return "" if any(each.line_id for each in self.watcher.replies) else self.typed


class Replies:
    def __init__(self) -> None:
        self._by_id: dict[str, Writing] = {}

    def start(self, place: Place, request_id: str, typed: str, write: Write) -> Writing:
        """A request that comes twice gets the reply that is under way."""
        if request_id not in self._by_id:
            watcher = Watcher()
            task = asyncio.create_task(write(watcher))
            task.add_done_callback(lambda _: self._end(request_id))
            self._by_id[request_id] = Writing(place.conversation, typed, watcher, task)
        return self._by_id[request_id]

    def in_chat(self, place: Place) -> dict[str, Writing]:
        return {
            request_id: each
            for request_id, each in self._by_id.items()
            if each.conversation == place.conversation
        }

    async def stop(self, request_id: str) -> None:
        """What has been written by now is stored as the reply."""
        if writing := self._by_id.get(request_id):
            if not await writing.watcher.stop():
                writing.task.cancel()
            await asyncio.wait([writing.task])

    async def close(self) -> None:
        """Their messages stay in the inbox for the next start."""
        tasks = [each.task for each in self._by_id.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _end(self, request_id: str) -> None:
        task = self._by_id.pop(request_id).task
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, InputError):
            expected = isinstance(error, EmoragError)
            cause = error if expected else "An unexpected fault."
            log.warning("A web reply failed. %s", cause, exc_info=None if expected else error)
