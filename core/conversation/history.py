"""A chat as an outside app sends it: whole, with every request."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from emorag.core.media.sent import Sent


class Said(NamedTuple):
    role: Literal["system", "user", "assistant", "other"]
    """`other` is another character in a group."""
    text: str
    speaker: str = ""
    """The member of a group who said it."""


class Exchange(NamedTuple):
    asked: str | None
    """None where the chat opens with a reply, or the app has dropped the message."""
    replied: str
    """All that the character said to it."""


@dataclass(frozen=True)
class History:
    messages: Sequence[Said]
    files: Sequence[tuple[Sent, bytes]] = ()
    """Those of the newest user message."""
    next_speaker: str = ""
    """The member of a group whose reply the app asks for."""

    @cached_property
    def spoken(self) -> list[Said]:
        return [each for each in self.messages if each.role != "system"]

    @cached_property
    def _newest_at(self) -> int:
        return max((at for at, each in enumerate(self.spoken) if each.role == "user"), default=-1)

    @property
    def newest(self) -> str | None:
        """The newest user message, which alone can be a new turn."""
        return self.spoken[self._newest_at].text if self._newest_at >= 0 else None

    @property
    def earlier(self) -> list[Said]:
        return self.spoken[: max(self._newest_at, 0)]

    @property
    def later(self) -> list[Said]:
        return self.spoken[self._newest_at + 1 :]

    @property
    def context(self) -> str:
        return "\n".join(each.text for each in self.messages if each.role == "system")

    def last_exchanges(self, count: int) -> list[Exchange]:
        """Newest first."""
        found: list[Exchange] = []
        replies: list[str] = []
        for said in reversed(self.spoken):
            if len(found) == count:
                return found
            if said.role == "assistant":
                replies.append(said.text)
            elif said.role == "user":
                found.append(Exchange(said.text, " ".join(reversed(replies))))
                replies = []
        return [*found, Exchange(None, " ".join(reversed(replies)))][:count]

    def with_others(self, speakers: Collection[str]) -> "History":
        """The same chat, as a character sees it who plays none of these members."""
        messages = [
            each._replace(role="other") if each.speaker in speakers else each
            for each in self.messages
        ]
        return replace(self, messages=messages)
