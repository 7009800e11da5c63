"""What was learnt about a model. It is logged, and it expires, because servers change."""

import logging
import time
from collections.abc import Hashable
from typing import Generic, TypeVar

from cachetools import TTLCache

log = logging.getLogger(__name__)

KEPT_SECONDS = 30 * 60
_MOST_KEPT = 10_000
Value = TypeVar("Value")


def now() -> float:
    return time.monotonic()


class Adaptations(Generic[Value]):
    def __init__(self) -> None:
        self._kept: TTLCache[Hashable, Value] = TTLCache(_MOST_KEPT, KEPT_SECONDS, lambda: now())

    def get(self, key: Hashable, default: Value) -> Value:
        return self._kept.get(key, default)

    def keep(self, key: Hashable, value: Value, notice: str = "") -> None:
        """Call it on fresh evidence only, since each call starts the time again."""
        if notice and self._kept.get(key) != value:
            log.warning("%s This holds for %d minutes.", notice, KEPT_SECONDS // 60)
        self._kept[key] = value
