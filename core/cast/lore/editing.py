"""A lore entry as the fields of a form. Whatever else an entry holds is left as it is."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from emorag.core.cast.lore.book import NAMESPACE, Json, mapping
from emorag.core.cast.lore.entry import Logic, flag, key_list, number
from emorag.core.errors import InputError
from emorag.core.text.language import Text

_SHORTEST_CODE, _HANDLE_LENGTH = 6, 12
NEW: Json = {"keys": [], "content": "", "enabled": True, "insertion_order": 100, "extensions": {}}


def new_entry(entries: Sequence[Json]) -> Json:
    """Its id comes from the clock, so no entry had it, even one that was deleted or undone."""
    highest = int(max((number(each.get("id"), 0) for each in entries), default=0))
    return NEW | {"id": max(highest + 1, time.time_ns() // 10**6)}


def by_handle(entries: Sequence[Json]) -> dict[str, Json]:
    """A handle still finds its entry when others have been added or removed."""
    ids, seen = Counter(str(entry.get("id")) for entry in entries), Counter[str]()
    found = {}
    for entry in entries:
        own = str(entry.get("id"))
        # An imported book brings its own ids, which a deleted entry may have had.
        origin = mapping(entry.get("extensions")).get(NAMESPACE)
        name = f"{own} {origin}" if "id" in entry and ids[own] == 1 else str(entry)
        seen[name] += 1
        digest = hashlib.sha256(f"{seen[name]} {name}".encode(errors="replace"))
        found[digest.hexdigest()[:_HANDLE_LENGTH]] = entry
    return found


def code_length(handles: Collection[str]) -> int:
    """How much of each handle a person must type to tell them apart."""
    lengths = range(_SHORTEST_CODE, _HANDLE_LENGTH)
    apart = (n for n in lengths if len({each[:n] for each in handles}) == len(handles))
    return next(apart, _HANDLE_LENGTH)


def is_code_of(typed: str, handle: str) -> bool:
    return len(typed) >= _SHORTEST_CODE and handle.startswith(typed)


def texts_of(entry: Json) -> dict[str, str]:
    more = mapping(entry.get("extensions"))
    secondary = key_list(entry.get("secondary_keys")) if flag(entry.get("selective")) else []
    by_chance = flag(more.get("useProbability"), True)
    return {
        "name": str(entry.get("name") or entry.get("comment") or ""),
        "keys": ", ".join(key_list(entry.get("keys"))),
        "secondary_keys": ", ".join(secondary),
        "logic": f"{number(more.get('selectiveLogic'), 0):g}",
        "content": str(entry.get("content") or ""),
        "order": f"{number(entry.get('insertion_order'), 100):g}",
        "chance": f"{number(more.get('probability'), 100) if by_chance else 100:g}",
        "group": str(more.get("group") or ""),
        "constant": "yes" if flag(entry.get("constant")) else "",
        "enabled": "yes" if flag(entry.get("enabled"), True) else "",
    }


def with_texts(entry: Json, changed: Mapping[str, str]) -> Json:
    new, more = dict(entry), dict(mapping(entry.get("extensions")))
    for name, text in changed.items():
        match name:
            case "name":
                new |= {"name": text, "comment": text}
            case "keys":
                new["keys"] = key_list(text)
            case "secondary_keys":
                new |= {"secondary_keys": key_list(text), "selective": bool(text)}
            case "logic":
                more["selectiveLogic"] = _number(text, Text("The rule"), 0, max(Logic))
            case "content":
                new["content"] = text
            case "order":
                new["insertion_order"] = _number(text, Text("The order"), -(10**6), 10**6)
            case "chance":
                more |= {
                    "probability": _number(text, Text("The chance"), 0, 100),
                    "useProbability": True,
                }
            case "group":
                more["group"] = text
            case "constant" | "enabled":
                new[name] = bool(text)
    return new | {"extensions": more}


def _number(text: str, field: Text, least: int, most: int) -> int:
    value = number(text.removesuffix("%"), least - 1)
    if not least <= value <= most or value % 1:
        raise InputError(
            "{field} must be a whole number from {least:,} to {most:,}.",
            field=field,
            least=least,
            most=most,
        )
    return int(value)
