"""Reads a chat server's answer, whole or streamed, up to a fixed size.

The SDK's typed objects cost more processor time than all the rest of a turn, and check nothing.
"""

import json
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any

from emorag.core.models import tokens

MAX_WRITTEN_CHARACTERS = 200_000
"""Of reasoning and answer together."""
_MAX_BODY_CHARACTERS = 2**22
_MAX_STREAM_CHARACTERS = 2**25
_MOST_TOKENS = 10**7
_AT_THE_LIMIT = re.compile("length|max_(?:output_)?tokens", re.IGNORECASE)
_FAILED = re.compile("error|abort|insufficient|filter|safety|prohibited|refusal|sensitive", re.I)


class NoAnswerError(ValueError):
    """The server sent something else, which is the error's argument."""


@dataclass
class Received:
    finish_reason: str = ""
    complete: bool = False
    """A stream that is cut short ends as quietly as a whole one, but without saying so."""
    abandoned: bool = False
    """It was too long to read to the end."""
    characters: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    total_tokens: int = 0
    _content: list[str] = field(default_factory=list)
    _reasoning: list[str] = field(default_factory=list)

    @property
    def content(self) -> str:
        # A server may cut an emoji in two between chunks, and half of one cannot be stored.
        text = "".join(self._content)[:MAX_WRITTEN_CHARACTERS]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")

    @property
    def cut(self) -> bool:
        return self.abandoned or bool(_AT_THE_LIMIT.search(self.finish_reason))

    @property
    def reasoned_apart(self) -> bool:
        return bool(self._reasoning)

    @property
    def reasoned_unseen(self) -> bool:
        """Some servers neither send the reasoning nor count it apart from the answer."""
        unexplained = self.output_tokens > 2 * tokens.estimate(self.content) + 8
        return self.reasoned_apart or bool(self.reasoning_tokens) or unexplained

    def cost(self, estimated_prompt: int) -> int:
        """The server's own count, or an estimate where it gave none."""
        if self.total_tokens and self.complete:
            return self.total_tokens
        written = tokens.estimate("".join([*self._reasoning, *self._content]))
        return (self.prompt_tokens or estimated_prompt) + max(self.output_tokens, written)

    def add(self, body: Any) -> None:
        self._count(body.get("usage") or {})
        if body.get("error") or "error" in (body.get("object"), body.get("type")):
            raise NoAnswerError(body)
        for choice in (body.get("choices") or ())[:1]:
            message = choice.get("delta", choice.get("message")) or {}
            self._write(message.get("reasoning") or message.get("reasoning_content"), True)
            self._write(message.get("content"), False)
            reason = "refusal" if message.get("refusal") else choice.get("finish_reason")
            if choice.get("error") or _FAILED.search(reason or ""):
                raise NoAnswerError({"code": reason, "error": choice.get("error")})
            if reason:
                self.finish_reason, self.complete = reason, True
        self.abandoned = self.characters > MAX_WRITTEN_CHARACTERS

    def _write(self, part: Any, reasoning: bool) -> None:
        """Content is text, a typed part, or a list of either."""
        if isinstance(part, list):
            for each in part:
                self._write(each, reasoning)
        elif isinstance(part, dict):
            kind = str(part.get("type", "text"))
            if part.get("thought") or "think" in kind or "reason" in kind:
                self._write(part.get(kind) or part.get("text"), True)
            elif kind == "refusal":
                raise NoAnswerError({"code": kind})
            elif "text" in kind:
                self._write(part.get("text", part.get("value")), reasoning)
        elif isinstance(part, str) and part:
            (self._reasoning if reasoning else self._content).append(part)
            self.characters += len(part)

    def _count(self, usage: Any) -> None:
        prompt, total = _number(usage, "prompt_tokens"), _number(usage, "total_tokens")
        # Some servers count reasoning in the total only.
        output = max(_number(usage, "completion_tokens"), total - prompt if prompt else 0)
        if prompt or total or output:
            parts = usage.get("prompt_tokens_details")
            cached = max(
                _number(parts, "cached_tokens") + _number(parts, "cache_write_tokens"),
                _number(usage, "cache_read_input_tokens")
                + _number(usage, "cache_creation_input_tokens"),
            )
            # Some servers count only the part of the prompt that their cache had no hand in.
            self.prompt_tokens = prompt + cached if cached > prompt else prompt
            self.output_tokens = output
            self.total_tokens = total or (prompt and prompt + output)
            details = usage.get("completion_tokens_details")
            self.reasoning_tokens = _number(details, "reasoning_tokens")


def _number(counts: Any, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < _MOST_TOKENS else 0


async def read(texts: AsyncIterator[str], received: Received, enough: Callable[[], bool]) -> None:
    """Fills `received`, so that what came is known even if this fails or is cancelled.

    Some servers answer a request for a stream in one piece, and the content type may not say so.
    """
    rest, length = "", 0
    streamed: bool | None = None
    async for text in texts:
        rest, length = rest + text, length + len(text)
        if len(rest) > _MAX_BODY_CHARACTERS or length > _MAX_STREAM_CHARACTERS:
            raise NoAnswerError(None)
        if streamed is None and (rest := rest.lstrip("\ufeff \t\r\n")):
            streamed = rest[0] not in "{["
        if streamed:
            # `splitlines` also breaks at separators that JSON text may hold.
            *lines, rest = rest.split("\n")
            if any(_take(line, received) for line in lines):
                return
            if enough():
                received.abandoned = True
                return
    if streamed:
        _take(rest, received)
    else:
        body = json.loads(rest)
        if not isinstance(body, dict) or not body.get("choices"):
            raise NoAnswerError(body)
        received.add(body)
        received.complete = True
    if not received.complete:
        raise NoAnswerError(None)


def _take(line: str, received: Received) -> bool:
    """Returns True if there is no more to read."""
    name, _, data = line.partition(":")
    if name == "error":
        raise NoAnswerError(json.loads(data))
    if name != "data" or not (data := data.strip()):
        return False
    if data == "[DONE]":
        received.complete = True
        return True
    received.add(json.loads(data))
    return received.abandoned
