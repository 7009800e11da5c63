"""Reads a streamed answer, and decides how much of it may be shown yet."""

import re
from dataclasses import dataclass
from typing import Any

from emorag.core.models.chat import OnText, without_reasoning

_HALF_A_TAG = re.compile(r"</?[a-z]*\Z", re.IGNORECASE)
_OPENING, _CLOSING = (re.compile(rf"<{slash}(think|thought|reason)", re.I) for slash in ("", "/"))
_KNOWN_TO_THINK_UNOPENED = re.compile(r"\br1\b|qwq|think", re.IGNORECASE)


@dataclass(frozen=True)
class Streamed:
    content: str
    finish_reason: str | None
    tokens: int | None


class Curtain:
    """Some models' templates open the reasoning for them, so it looks like the answer until it
    closes. Once a model is known for that, nothing is shown before its closing tag."""

    def __init__(self, model_name: str) -> None:
        self._thinks_unopened = bool(_KNOWN_TO_THINK_UNOPENED.search(model_name))

    def showable(self, content: str) -> str:
        closed = _CLOSING.search(content)
        if closed and not _OPENING.search(content, 0, closed.start()):
            self._thinks_unopened = True
        if self._thinks_unopened and not closed:
            return ""
        return without_reasoning(_HALF_A_TAG.sub("", content))


async def read_stream(stream: Any, curtain: Curtain, on_text: OnText) -> Streamed:
    content, reason, used = "", None, None
    async for chunk in stream:
        if chunk.usage:
            used = chunk.usage.total_tokens
        for choice in chunk.choices or ():
            reason = choice.finish_reason or reason
            if choice.delta and choice.delta.content:
                content += choice.delta.content
                on_text(lambda: curtain.showable(content))  # noqa: B023 (the newest is wanted)
    curtain.showable(content)
    return Streamed(content, reason, used)
