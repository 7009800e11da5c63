"""Gives each profile that was stored before the limits a `playable` part, which is within them.

The profile itself stays whole, for export and editing. The limits are those of this schema.
"""

import json
import re
from itertools import accumulate

from emorag.core.cast.sizes import Size, size_of

_LONG = "description personality scenario examples notes system_prompt post_history"
_TEXTS = dict.fromkeys(_LONG.split(), 100_000) | {
    "nickname": 200,
    "language": 200,
    "greeting": 50_000,
}
# The length of each text, and the size of the list.
_LISTS = {"aliases": (200, Size(5000, 100)), "alternate_greetings": (50_000, Size(2_000_000, 500))}
_OTHER_FIELDS, _OTHER_ENTRY_FIELDS = Size(2_000_000, 50_000), Size(50_000, 2000)
_BOOK, _ENTRIES, _KEYS_IN_BOOK = Size(10_000_000, 500_000), 10_000, 100_000
_CONTENT, _KEYS, _KEY = 100_000, 1000, 2000
_KEY_FIELDS = ("keys", "secondary_keys")
_LISTED_KEY = re.compile(r"\s*(/(?:\\.|[^/\\]){1,1000}/[a-z]*(?=\s*(?:,|$))|[^,，]+)")


async def upgrade(tx):
    for table, key in (("characters", "key"), ("earlier_cards", "id")):
        await tx.execute(f"ALTER TABLE {table} ADD COLUMN playable TEXT")
        # One at a time, because a profile can be very large.
        for (number,) in await tx.fetch(f"SELECT {key} FROM {table}"):
            (row,) = await tx.fetch(f"SELECT profile FROM {table} WHERE {key} = $1", number)
            whole = json.loads(row["profile"])
            if (part := fitted(whole)) != whole:
                update = f"UPDATE {table} SET playable = $1 WHERE {key} = $2"
                await tx.execute(update, json.dumps(part), number)


def fitted(profile):
    return {field: _field(field, value) for field, value in profile.items()}


def _field(field, value):
    if field == "card":
        return _pruned(value, _OTHER_FIELDS)
    if field == "lorebook" and value:
        return _lorebook(value)
    if field in _LISTS:
        longest, most = _LISTS[field]
        texts = [text[:longest] for text in value[: most.values]]
        return texts[: sum(total <= most.characters for total in accumulate(map(len, texts)))]
    return value[: _TEXTS[field]] if field in _TEXTS else value


def _lorebook(book):
    """Keeps the first entries that fit."""
    others = dict(book)
    listed = others.pop("entries") if isinstance(book.get("entries"), list) else []
    listed = [entry for entry in listed if isinstance(entry, dict)]
    kept, entries = _pruned(others, _OTHER_FIELDS), []
    room, keys = _BOOK.less(size_of(kept | {"entries": []})), 0
    for entry in map(_entry, listed[:_ENTRIES]):
        size = size_of(entry)
        keys += sum(len(_keys(entry.get(field))) for field in _KEY_FIELDS)
        if keys > _KEYS_IN_BOOK or not size.within(room):
            break
        room = room.less(size)
        entries.append(entry)
    fits = kept == others and entries == listed and size_of(book).within(_BOOK)
    return book if fits else kept | {"entries": entries}


def _entry(entry):
    others = {name: v for name, v in entry.items() if name not in ("content", *_KEY_FIELDS)}
    whole = {field: _keys(entry.get(field)) for field in _KEY_FIELDS}
    cut = {field: [key[:_KEY] for key in keys[:_KEYS]] for field, keys in whole.items()}
    kept, content = _pruned(others, _OTHER_ENTRY_FIELDS), str(entry.get("content") or "")
    fits = kept == others and cut == whole and len(content) <= _CONTENT
    return entry if fits else kept | cut | {"content": content[:_CONTENT]}


def _keys(value):
    if isinstance(value, str):
        value = _LISTED_KEY.findall(value)
    listed = value if isinstance(value, list) else [value]
    return list(filter(None, (str(k).strip() for k in listed if isinstance(k, str | int | float))))


def _pruned(fields, room):
    """Keeps the smallest fields that fit, at any depth."""
    if size_of(fields).within(room):
        return fields
    kept, room = {}, room.less(size_of({}))
    sizes = {name: size_of(value) for name, value in fields.items()}
    for name in sorted(fields, key=lambda name: sum(sizes[name])):
        value, size, left = fields[name], sizes[name], room.less(Size(len(name), 0))
        if isinstance(value, dict):
            value = _pruned(value, left)
            size = size_of(value)
        if size.within(left):
            kept[name], room = value, left.less(size)
    return kept
