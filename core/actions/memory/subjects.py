"""Finds what the chronicle has under a name, however that is spelt."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex
from anyascii import anyascii

from emorag.core.chronicle.record import PERSON, PLAYER, SELF, Record
from emorag.core.errors import InputError
from emorag.core.text.words import fold

_ALIKE, _MOST_ALIKE = 0.75, 3


@dataclass(frozen=True)
class Subject:
    kind: str
    name: str
    person: str = ""
    persona: str = ""


@lru_cache(maxsize=2**13)
def _spelt(name: str) -> tuple[str, ...]:
    """Its words in small Latin letters."""
    return tuple(regex.findall(r"\w+", anyascii(fold(name)).lower())) or (fold(name),)


def named(facts: Sequence[Record], typed: str) -> list[Record]:
    """The facts whose subject has those words in it, or else is spelt nearly so. Best first."""
    wanted, names = _spelt(typed), {_spelt(each.about) for each in facts}
    found = [name for name in names if all(word in "".join(name) for word in wanted)]
    if not found:
        whole = " ".join(wanted)
        parts = {part for name in names for part in (" ".join(name), *name)}
        near = set(difflib.get_close_matches(whole, parts, _MOST_ALIKE, _ALIKE))
        found = [name for name in names if near & {" ".join(name), *name}]
    found.sort(key=lambda name: (name != wanted, not set(wanted) <= set(name), name))
    ranks = {name: rank for rank, name in enumerate(found)}
    about = (each for each in facts if _spelt(each.about) in ranks)
    return sorted(about, key=lambda each: ranks[_spelt(each.about)])


def mentioning(records: Iterable[Record], typed: str) -> list[Record]:
    words = fold(typed).split()
    folded = ((each, fold(each.whole)) for each in records)
    return [each for each, text in folded if all(word in text for word in words)]


def meant_by(typed: str, known: Sequence[Subject]) -> Subject | None:
    """For writing, so a near spelling is not enough. Someone's first name is, if it is only theirs.

    Of subjects with the same name, a player comes first, and then the first that is `known`.
    """
    wanted = _spelt(typed)
    found = (
        [each for each in known if fold(each.name) == fold(typed)]
        or [each for each in known if _spelt(each.name) == wanted]
        or [e for e in known if e.kind in (PLAYER, SELF, PERSON) and _spelt(e.name)[:1] == wanted]
    )
    players = [each for each in found if each.person]
    if len({(each.person, each.persona) for each in players}) > 1:
        raise InputError("Several players are called that. Each can add the note themselves.")
    if len(names := {fold(each.name): each.name for each in found}) > 1:
        raise InputError("Which do you mean: {names:or}?", names=list(names.values()))
    return next(iter(players or found), None)
