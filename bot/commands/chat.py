"""What a command needs of its chat, which is on a platform or is a page of the web app."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeAlias

from emorag.bot.mail.adapter import Adapter
from emorag.bot.mail.messages import File
from emorag.core.actions.caller import Caller
from emorag.core.actions.play.turns import OnReply
from emorag.core.conversation.turn import StoredTurn, Turn

Compose: TypeAlias = Callable[[OnReply | None], Awaitable[Turn]]
Confide: TypeAlias = Callable[[StoredTurn], Awaitable[None]]
"""Shows the answer to a whisper to the one who whispered, where others share the chat."""
Change: TypeAlias = AbstractAsyncContextManager[tuple[Any, StoredTurn]]
"""Changes a stored reply, and gives its transaction."""
Undo: TypeAlias = Callable[[Callable[..., Awaitable[None]] | None], Awaitable[object]]
"""Takes what is to be done, in its transaction, with the messages that showed the turn."""


class Chat(Protocol):
    @property
    def adapters(self) -> Mapping[str, Adapter]:
        """By platform. The web has none."""

    async def require_can_post(self) -> None: ...

    async def play(self, compose: Compose, confide: Confide | None, previews: bool) -> None:
        """Writes, stores and shows a turn. Without `previews`, it posts no half-written message."""

    async def go_on(self, caller: Caller, reply_id: int | None, confide: Confide) -> None:
        """Has the last speaker say more, in the same message if this chat lets that grow."""

    async def restate(self, change: Change, confide: Confide) -> None: ...

    async def take_back(self, undo: Undo) -> None: ...

    async def send_dm(self, text: str, files: Sequence[File]) -> None: ...
