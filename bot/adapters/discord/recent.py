"""A record of the latest messages that does not grow for ever."""

from typing import TypeVar

_KEPT = 2000

T = TypeVar("T")


def remember(record: dict[int, T], message_id: int, value: T) -> None:
    record[message_id] = value
    if len(record) > _KEPT:
        del record[next(iter(record))]
