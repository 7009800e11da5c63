"""Marks the part of a prompt that the next one will repeat, for models that cache only that."""

from collections.abc import Sequence

from cachetools import LRUCache

from emorag.core.models import adaptations
from emorag.core.models.chat import Message

CACHE_MARK = "cache_control"
CACHED_SECONDS = 5 * 60
_MOST_KEPT = 10_000


class CacheMarks:
    """Storing a prefix costs a quarter more than sending it, so it must be likely to be read."""

    def __init__(self) -> None:
        self._last_sent: LRUCache[int, float] = LRUCache(_MOST_KEPT)

    def places(self, messages: Sequence[Message]) -> set[int]:
        """The system message, which a character's chats share, and the last that will repeat."""
        changing = (place for place, each in enumerate(messages) if each.get("changes"))
        stable = messages[: next(changing, len(messages) - 1)]
        places = set()
        if stable and self._comes_often(stable[:1]):
            places.add(0)
        if stable[1:] and self._comes_often(stable[:2]):
            places.add(len(stable) - 1)
        return places

    def _comes_often(self, opening: Sequence[Message]) -> bool:
        """False if its cache ran out since the last time, as it always does in a slow chat."""
        key, now = hash(tuple(each["content"] for each in opening)), adaptations.now()
        last = self._last_sent.get(key, now)
        self._last_sent[key] = now
        return now - last < CACHED_SECONDS
