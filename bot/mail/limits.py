"""Refuses events on arrival, without letting the refusals fill a chat."""

from cachetools import TTLCache

from emorag.bot.mail.lanes import Lanes
from emorag.bot.mail.messages import Invocation
from emorag.core.actions.admin import access
from emorag.core.actions.caller import Caller, require_member, require_player
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError, RateLimitError
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.text.language import Text

MAX_WAITING_IN_CHAT, MAX_WAITING = 30, 2000
_NOTICES_TRACKED = 100_000
_DAY = 24 * 3600
_BUSY = Text("I have too much to answer just now. Please send that again in a minute.")
_SKIPPED = Text(
    "I have too much to answer just now, so some messages here were skipped. "
    "If yours gets no answer, please send it again in a minute."
)


class Limits:
    """Each check returns the refusal to send, or None if the event may go on.

    A refusal that was sent a short while ago comes back empty: refuse, and say nothing.
    """

    def __init__(self, engine: Engine, lanes: Lanes) -> None:
        self._engine = engine
        self._lanes = lanes
        self._said_today: TTLCache[tuple[str, str], bool] = TTLCache(_NOTICES_TRACKED, _DAY)
        self._said_just_now: TTLCache[tuple[str, str], bool] = TTLCache(_NOTICES_TRACKED, 60)

    async def for_message(self, caller: Caller, here: PlaceSettings, costly: bool) -> str | None:
        try:
            await require_player(self._engine, caller, here)
        except ForbiddenError as error:
            return self.once(_member(caller), str(error), daily=True) if costly else ""
        return await self.for_rate(caller, costly)

    async def for_member(self, caller: Caller, here: PlaceSettings | None = None) -> str | None:
        try:
            await require_member(self._engine, caller, here)
        except ForbiddenError as error:
            self.once(_member(caller), str(error), daily=True)
            return str(error)
        return None

    def for_queue(self, conversation: str, costly: bool) -> str | None:
        """One notice speaks for all the messages that are skipped."""
        if not self._is_full(conversation):
            return None
        return self.once(conversation, str(_SKIPPED)) if costly else ""

    def for_command_queue(self, invocation: Invocation) -> str | None:
        conversation = invocation.place.conversation
        if not self._is_full(conversation):
            return None
        # Whoever typed unseen cannot tell that a notice to the chat is about them.
        return str(_BUSY) if invocation.unseen else self.once(conversation, str(_SKIPPED))

    def _is_full(self, conversation: str) -> bool:
        lanes = self._lanes
        return lanes.load[conversation] >= MAX_WAITING_IN_CHAT or len(lanes) >= MAX_WAITING

    def once(self, to: str, words: str, daily: bool = False) -> str:
        """Returns the words, or nothing if they were said to `to` in the last minute or day."""
        said = self._said_today if daily else self._said_just_now
        if (to, words) in said:
            return ""
        said[to, words] = True
        return words

    async def for_rate(self, caller: Caller, costly: bool) -> str | None:
        try:
            await access.count_request(self._engine, caller, costly)
        except RateLimitError as error:
            return self.once(caller.person.id, str(error))
        return None


def _member(caller: Caller) -> str:
    return f"{caller.place.community} {caller.person.id}"
