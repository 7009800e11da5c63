"""A lore entry made ready for matching. A field of the wrong type counts as absent."""

import hashlib
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from emorag.core.cast.lore.book import NAMESPACE, Json, mapping
from emorag.core.cast.lore.keys import Key
from emorag.core.text.words import NAME_LENGTH, excerpt

_DECORATOR = re.compile(r"^[ \t]*(@@@?)([a-z_]+)\b(.*)\n?", re.MULTILINE)
HONOURED_DECORATORS = frozenset(
    {"activate", "dont_activate", "additional_keys", "exclude_keys"}
    | {"scan_depth", "depth", "position"}
)
# A comma inside a /regex/ does not end the key.
_LISTED_KEY = re.compile(r"\s*(/(?:\\.|[^/\\]){1,1000}/[a-z]*(?=\s*(?:,|$))|[^,，]+)")
# Keys in the content escape the limits on keys.
_DECORATOR_LENGTH = 500
MAX_GROUPS = 8
SCAN_DEPTH = 2
DEPTH = 4
# SillyTavern's numbers: around the author's note and at a depth; before the character; and
# only where an outlet macro asks for it.
_IN_CHAT, _BEFORE, _OUTLET = (2, 3, 4), 0, 7
UNTITLED = "an entry with no name"


class Logic(IntEnum):
    AND_ANY = 0
    NOT_ALL = 1
    NOT_ANY = 2
    AND_ALL = 3

    def passes(self, found: list[bool]) -> bool:
        return (any(found), not all(found), not any(found), all(found))[self]


@dataclass(frozen=True, eq=False)
class Entry:
    title: str
    content: str
    keys: list[Key]
    filters: list[tuple[Logic, list[Key]]]
    constant: bool
    order: float
    rank: tuple[bool, bool, float]
    """The highest stay when the budget is short."""
    before: bool
    depth: int | None
    """How many lines from the end of the chat it goes, or None for the usual place."""
    scan_depth: int
    delay: int
    """How many lines the scene must have before it may fire."""
    sticky: int
    cooldown: int
    edition: str
    """Names its timers, which any edit therefore clears. It is empty if there can be none."""
    chance: float
    wakes_others: bool
    woken_by_others: bool
    only_when_woken: bool
    groups: tuple[str, ...]
    group_weight: float
    first_in_group: bool
    """Whether it wins by its order, and not by chance."""
    scored_in_group: bool
    """Whether it gives way to an entry that has more of its keys found."""

    @property
    def stable(self) -> bool:
        return self.constant and self.chance >= 1 and not (self.groups or self.cooldown)


def number(value: Any, default: float) -> float:
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        return default
    return parsed if abs(parsed) < 1e15 else default


def flag(value: Any, default: bool = False) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in ("true", "yes", "1") if value.strip() else default
    return default if value is None else bool(value)


def key_list(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    if isinstance(value, str):
        listed = _LISTED_KEY.findall(value)
    texts = (str(key).strip() for key in listed if isinstance(key, str | int | float))
    return list(filter(None, texts))


def undecorated(content: str) -> str:
    return _DECORATOR.sub("", content)


def decorators(content: str) -> dict[str, str]:
    found: dict[str, str] = {}
    settled = False
    for marks, name, value in _DECORATOR.findall(content):
        if marks == "@@" or not settled:
            found.setdefault(name, value.strip())
            settled = name in HONOURED_DECORATORS
    return found


def is_for_other_uses(extensions: Json) -> bool:
    """Whether it is meant only for an outlet, or for work such as impersonating the player."""
    triggers = key_list(extensions.get("triggers"))
    is_outlet = number(extensions.get("position"), 0) == _OUTLET
    return is_outlet or bool(triggers and "normal" not in triggers)


def position_of(raw: Json) -> int:
    """As SillyTavern numbers it. Its own field overrules the specification's."""
    more = mapping(raw.get("extensions"))
    return int(number(more.get("position"), raw.get("position") != "before_char"))


def parse_entry(raw: Json, book: Json) -> Entry | None:
    """None for an entry that can never fire."""
    written = str(raw.get("content") or "")
    content, marks = undecorated(written).strip(), decorators(written)
    barred = "dont_activate" in marks and "activate" not in marks
    more = mapping(raw.get("extensions"))
    if barred or not content or not flag(raw.get("enabled"), True) or is_for_other_uses(more):
        return None
    case_sensitive = flag(more.get("case_sensitive"), flag(raw.get("case_sensitive")))
    whole_words = flag(more.get("match_whole_words"), True)

    def keys(value: Any) -> list[Key]:
        return [Key(key, case_sensitive, whole_words) for key in key_list(value)]

    logic = number(more.get("selectiveLogic"), 0)
    filters = [
        (
            Logic(int(logic) if 0 <= logic <= max(Logic) else 0),
            keys(raw.get("secondary_keys")) if flag(raw.get("selective")) else [],
        ),
        (Logic.AND_ANY, keys(marks.get("additional_keys", "")[:_DECORATOR_LENGTH])),
        (Logic.NOT_ANY, keys(marks.get("exclude_keys", "")[:_DECORATOR_LENGTH])),
    ]
    position = position_of(raw)
    if "position" in marks:
        position = marks["position"] != "before_desc"
    depth = number(marks.get("depth"), number(more.get("depth"), DEPTH))
    in_chat = position in _IN_CHAT or ("depth" in marks and "position" not in marks)
    scan_depth = number(more.get("scan_depth"), number(book.get("scan_depth"), 0) or SCAN_DEPTH)
    constant = flag(raw.get("constant")) or "activate" in marks
    order = number(raw.get("insertion_order"), 100)
    own = not mapping(more.get(NAMESPACE)).get("added")
    by_chance = flag(more.get("useProbability"), True)
    title = raw.get("name") or raw.get("comment") or next(iter(key_list(raw.get("keys"))), "")
    groups = (name.strip() for name in str(more.get("group") or "").split(","))
    sticky, cooldown = (max(0, int(number(more.get(name), 0))) for name in ("sticky", "cooldown"))
    return Entry(
        title=excerpt(str(title)[: 2 * NAME_LENGTH], NAME_LENGTH) or UNTITLED,
        content=content,
        keys=keys(raw.get("keys")),
        filters=[(logic, wanted) for logic, wanted in filters if wanted],
        constant=constant,
        order=order,
        rank=(own, constant, number(raw.get("priority"), order)),
        before=position == _BEFORE,
        depth=max(0, int(depth)) if in_chat else None,
        scan_depth=max(0, int(number(marks.get("scan_depth"), scan_depth))),
        delay=int(number(more.get("delay"), 0)),
        sticky=sticky,
        cooldown=cooldown,
        edition=hashlib.sha256(ascii(raw).encode()).hexdigest()[:10] if sticky or cooldown else "",
        chance=number(more.get("probability"), 100) / 100 if by_chance else 1,
        wakes_others=not flag(more.get("prevent_recursion")),
        woken_by_others=not flag(more.get("exclude_recursion")),
        only_when_woken=flag(more.get("delay_until_recursion")),
        groups=tuple(filter(None, groups))[:MAX_GROUPS],
        group_weight=max(0, number(more.get("group_weight"), 100)),
        first_in_group=flag(more.get("group_override")),
        scored_in_group=flag(more.get("use_group_scoring")),
    )
