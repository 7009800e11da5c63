"""How large each part of a profile may be. All are far above what real cards hold."""

from typing import Any, NoReturn

from emorag.core.cast.character import Profile
from emorag.core.cast.lore.book import Json, objects
from emorag.core.cast.lore.entry import key_list
from emorag.core.cast.sizes import Size, largest_field, size_of
from emorag.core.errors import InputError
from emorag.core.text.words import excerpt

_LONG_TEXTS = (
    "description",
    "personality",
    "scenario",
    "examples",
    "notes",
    "system_prompt",
    "post_history",
)
CHARACTERS = {
    **dict.fromkeys(_LONG_TEXTS, 100_000),
    **dict.fromkeys(("name", "nickname", "language", "aliases"), 200),
    **dict.fromkeys(("greeting", "alternate_greetings"), 50_000),
}
"""For a text, or for each text of a list."""
LISTS = {"aliases": Size(5000, 100), "alternate_greetings": Size(2_000_000, 500)}
OTHER_FIELDS = Size(2_000_000, 50_000)
"""For all that a card holds besides the fields named here, and the same for a lorebook."""

LOREBOOK = Size(10_000_000, 500_000)
MAX_ENTRIES = 10_000
MAX_CONTENT = 100_000
MAX_KEYS, MAX_KEY = 1000, 2000
MAX_KEYS_IN_BOOK = 100_000
OTHER_ENTRY_FIELDS = Size(50_000, 2000)
KEY_FIELDS = ("keys", "secondary_keys")

_CARD_NAMES = {
    "greeting": "first_mes",
    "examples": "mes_example",
    "notes": "creator_notes",
    "post_history": "post_history_instructions",
}


def check_profile(profile: Profile, where: str) -> None:
    for field, value in profile:
        check_field(field, value, where)


def check_field(field: str, value: Any, where: str) -> None:
    label = f"`{field}`" + (f" (a card's `{_CARD_NAMES[field]}`)" if field in _CARD_NAMES else "")
    if field in LISTS:
        _at_most(len(value), LISTS[field].values, "items", label, where)
        longest = max(map(len, value), default=0)
        _at_most(longest, CHARACTERS[field], "characters", f"one of {label}", where)
        _at_most(sum(map(len, value)), LISTS[field].characters, "characters", label, where)
    elif field in CHARACTERS:
        _at_most(len(value), CHARACTERS[field], "characters", label, where)
    elif field == "card":
        _check_others(value, OTHER_FIELDS, "the card", where)
    elif field == "lorebook" and value:
        check_lorebook(value, where)


def check_lorebook(book: Json, where: str) -> None:
    entries, keys = objects(book.get("entries")), 0
    check_entry_count(len(entries), where)
    _check_others(beside_entries(book), OTHER_FIELDS, "the lorebook", where)
    for number, entry in enumerate(entries, start=1):
        label, content = f"lore entry {number}", str(entry.get("content") or "")
        _at_most(len(content), MAX_CONTENT, "characters", f"`content` of {label}", where)
        for field in KEY_FIELDS:
            listed = key_list(entry.get(field))
            _at_most(len(listed), MAX_KEYS, "items", f"`{field}` of {label}", where)
            longest = max(map(len, listed), default=0)
            _at_most(longest, MAX_KEY, "characters", f"one of `{field}` of {label}", where)
            keys += len(listed)
        _check_others(beside_content(entry), OTHER_ENTRY_FIELDS, label, where)
    _at_most(keys, MAX_KEYS_IN_BOOK, "keys", "the lorebook", where)
    size = size_of(book)
    _at_most(size.characters, LOREBOOK.characters, "characters", "the lorebook", where)
    _at_most(size.values, LOREBOOK.values, "values", "the lorebook", where)


def check_entry_count(count: int, where: str) -> None:
    _at_most(count, MAX_ENTRIES, "lore entries", "the lorebook", where)


def beside_entries(book: Json) -> Json:
    """All but the list of entries."""
    return {name: v for name, v in book.items() if name != "entries" or not isinstance(v, list)}


def beside_content(entry: Json) -> Json:
    """All but the content and the keys."""
    return {name: value for name, value in entry.items() if name not in ("content", *KEY_FIELDS)}


def _check_others(fields: Json, most: Size, owner: str, where: str) -> None:
    if (size := size_of(fields)).within(most):
        return
    path = excerpt(".".join(name[:60] for name in largest_field(fields)), 100)
    long = size.characters > most.characters
    limit = f"{most.characters:,} characters" if long else f"{most.values:,} values"
    _refuse(where, f"`{path}` takes the other fields of {owner} over {limit}")


def _at_most(count: int, limit: int, unit: str, label: str, where: str) -> None:
    if count > limit:
        _refuse(where, f"{label} has over {limit:,} {unit}")


def _refuse(where: str, cause: str) -> NoReturn:
    raise InputError(f"{where}: {cause}. Shorten it.")
