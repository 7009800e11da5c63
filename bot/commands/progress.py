"""Telling how far a long import has come."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from emorag.bot.commands.command import Call
from emorag.core.errors import PlatformError
from emorag.core.progress import Progress

_PROGRESS_SECONDS = 20
_Result = TypeVar("_Result")


async def with_progress(
    call: Call, work: Callable[[Progress], Coroutine[Any, Any, _Result]]
) -> _Result:
    share, pause = 0.0, _PROGRESS_SECONDS

    def progress(done: int, total: int) -> None:
        nonlocal share
        share = done / total

    storing = asyncio.create_task(work(progress))
    try:
        while not (await asyncio.wait([storing], timeout=pause))[0]:
            pause *= 2
            with suppress(PlatformError):
                await call.reply(f"Importing: {share:.0%}.")
        return storing.result()
    finally:
        storing.cancel()
