"""Measures JSON values."""

import sys
from typing import Any, NamedTuple


class Size(NamedTuple):
    characters: int
    values: int

    def within(self, most: "Size") -> bool:
        return self.characters <= most.characters and self.values <= most.values

    def less(self, taken: "Size") -> "Size":
        return Size(self.characters - taken.characters, self.values - taken.values)


def size_of(value: Any) -> Size:
    """The names of fields count as text."""
    characters, values, pending = 0, 0, [value]
    while pending:
        item = pending.pop()
        values += 1
        if isinstance(item, str):
            characters += len(item)
        elif isinstance(item, dict):
            characters += sum(map(len, item))
            pending += item.values()
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, int):
            # A number can have thousands of digits.
            characters += item.bit_length() // 4
    return Size(characters, values)


def bytes_of(value: Any) -> int:
    """The memory that it takes, at most."""
    total, pending = 0, [value]
    while pending:
        item = pending.pop()
        total += sys.getsizeof(item)
        if isinstance(item, dict):
            pending += (*item, *item.values())
        elif isinstance(item, list | tuple):
            pending += item
    return total


def largest_field(fields: dict[str, Any]) -> list[str]:
    """The path to the field that takes the most room."""
    name = max(fields, key=lambda name: sum(size_of({name: fields[name]})))
    inner = fields[name]
    return [name, *largest_field(inner)] if isinstance(inner, dict) and inner else [name]
