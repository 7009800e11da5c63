"""The seam to a chat model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias, TypedDict

_TAG = r"(?:think|thinking|thought|reasoning)"
_REASONING = re.compile(rf"<({_TAG})>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates write the opening tag themselves, so only the closing one arrives.
_UNOPENED_REASONING = re.compile(rf"\A.*</{_TAG}>", re.DOTALL | re.IGNORECASE)


OnText: TypeAlias = Callable[[Callable[[], str]], None]
"""Told as an answer grows. It gets a way to read the text so far, since most is never shown."""


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Completion:
    text: str
    """Never empty, and free of hidden reasoning."""
    truncated: bool
    """The token limit ended it, not the model."""
    tokens: int
    """Prompt and answer together."""


class ChatModel(Protocol):
    name: str

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        on_text: OnText | None = None,
    ) -> Completion:
        """Raises `ModelError`."""

    async def close(self) -> None: ...


def without_reasoning(text: str) -> str:
    return _UNOPENED_REASONING.sub("", _REASONING.sub("", text)).strip()


def instruct(task: str, material: str) -> list[Message]:
    """A one-question prompt. Anything that users wrote belongs in `material`."""
    return [{"role": "system", "content": task}, {"role": "user", "content": material}]
