"""Adds a lorebook to a character's, in place of any earlier edition of it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from emorag.core.cast.lore.book import NAMESPACE, Json, mapping, objects
from emorag.core.cast.lore.entry import key_list, number
from emorag.core.text.words import fold

# What a browser adds to the name of a file that it has downloaded before.
_COPY = re.compile(r"[ _-]?\(\d+\)$")


class Merged(NamedTuple):
    book: Json
    is_edition: bool
    outdated: int
    """How many earlier entries were changed or removed."""
    overlapping: int
    """How many entries of other books resemble a new one, and stay beside it."""


def merged(book: Json | None, extra: Json, title: str) -> Merged:
    """New entries are marked with the title, and the character's own outrank them."""
    book = book or {}
    stored, incoming = objects(book.get("entries")), objects(extra.get("entries"))
    namesakes = _books_called(title, book)
    gone = _earlier_edition(namesakes, incoming)
    origin = _origin(gone[0]) if gone else {"added": True, "book": fold(title)}
    if namesakes and not gone:
        # Otherwise a later edition of one would take the entries of both.
        origin["number"] = 1 + max(number(_origin(b[0]).get("number"), 1) for b in namesakes)

    gone_ids = set(map(id, gone))
    entries = [entry for entry in stored if id(entry) not in gone_ids]
    unchanged = set(map(_identity, incoming))
    outdated = sum(_identity(entry) not in unchanged for entry in gone)
    overlapping = sum(_identity(entry) not in unchanged for entry in _alike(entries, incoming))
    settings = book if entries else book | extra
    known = set(map(_identity, entries))
    taken = {str(entry.get("id")) for entry in entries}
    free_ids = (each for each in count() if str(each) not in taken)
    for entry in incoming:
        if _identity(entry) in known:
            continue
        added = _with_settings(entry, extra, origin)
        # SillyTavern keeps only one of the entries that share an id.
        if "id" not in added or str(added["id"]) in taken:
            added["id"] = next(free_ids)
        taken.add(str(added["id"]))
        entries.append(added)
    return Merged(settings | {"entries": entries}, bool(gone), outdated, overlapping)


def without(book: Json, extra: Json, title: str) -> Json:
    """Takes out what `merged` added. The character's own entries stay."""
    stored, incoming = objects(book.get("entries")), objects(extra.get("entries"))
    theirs = set(map(_identity, incoming))
    # Another book may have brought the same entry. Version 0.1 stored no book's name.
    among = _earlier_edition(_books_called(title, book), incoming)
    among += (entry for entry in stored if not _origin(entry).get("book"))
    gone = {id(e) for e in among if _origin(e).get("added") and _identity(e) in theirs}
    return book | {"entries": [entry for entry in stored if id(entry) not in gone]}


def _books_called(title: str, book: Json) -> list[list[Json]]:
    """The entries of each stored book that has this name."""
    wanted = _COPY.sub("", fold(title))
    books: defaultdict[str, list[Json]] = defaultdict(list)
    for entry in objects(book.get("entries")):
        origin = _origin(entry)
        name = origin.get("book") if origin.get("added") else book.get("name")
        if _COPY.sub("", fold(str(name or ""))) == wanted:
            books[repr(origin)].append(entry)
    return list(books.values())


def _earlier_edition(namesakes: Sequence[list[Json]], incoming: Sequence[Json]) -> list[Json]:
    """A name alone is not enough, because many different books are called `lorebook.json`."""
    closest = max(namesakes, key=lambda each: len(_alike(each, incoming)), default=[])
    shared = min(len(_alike(closest, incoming)), len(_alike(incoming, closest)))
    return closest if 2 * shared > min(len(closest), len(incoming)) else []


def _alike(entries: Sequence[Json], others: Sequence[Json]) -> list[Json]:
    """The entries that have the keys, the name or the text of one of the others."""

    def traits(entry: Json) -> set[tuple[str, str]]:
        keys = sorted(map(fold, key_list(entry.get("keys"))))
        name, content = entry.get("name") or entry.get("comment"), entry.get("content")
        values = {"keys": keys, "name": name, "content": content}
        return {(trait, str(value)) for trait, value in values.items() if value}

    wanted = {trait for other in others for trait in traits(other)}
    return [entry for entry in entries if traits(entry) & wanted]


def _with_settings(entry: Json, book: Json, origin: Json) -> Json:
    """The added book's settings go with its entries, since the character's book has its own."""
    extensions = {k: v for k, v in mapping(entry.get("extensions")).items() if k != NAMESPACE}
    if origin:
        extensions[NAMESPACE] = origin
    if extensions.get("scan_depth") is None and book.get("scan_depth") is not None:
        extensions["scan_depth"] = book["scan_depth"]
    if book.get("recursive_scanning") is False:
        extensions["exclude_recursion"] = True
    return entry | {"extensions": extensions}


def _origin(entry: Json) -> Json:
    return mapping(mapping(entry.get("extensions")).get(NAMESPACE))


def _identity(entry: Json) -> str:
    return repr([entry.get(field) or None for field in ("keys", "secondary_keys", "content")])
