"""Keeps only those of a model's notes that the lines which they cite bear out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from emorag.core.chronicle.line import Line
from emorag.core.chronicle.note import MAX_NOTE_CHARACTERS, OPEN_MATTERS, TOPICS, Note
from emorag.core.memory.index.terms import units
from emorag.core.text.words import fold

_MOST_NEW_NOTES = 12
_NUMBER = regex.compile(r"\d{1,6}")
_NAME_OR_NUMBER = regex.compile(r"(?<=\S )\p{Lu}\w+|[\p{Lu}\p{Ll}]*\d[\p{Lu}\p{Ll}\d]*")


@dataclass(frozen=True)
class Proposal:
    note: Note
    cited: Sequence[Line]


def checked(
    proposed: Sequence[object], citable: Mapping[int, Line], known: Mapping[int, Note], name: str
) -> list[Proposal]:
    """`citable` and `known` are by the numbers that the model saw. `name` is the character's."""
    found: dict[tuple[object, object], Proposal] = {}
    for raw in proposed:
        fields = {str(k).lower(): v for k, v in raw.items()} if isinstance(raw, dict) else {}
        if proposal := _check(fields, citable, known, name):
            note = proposal.note
            found[note.about, note.subject or fold(note.text)] = proposal
    return list(found.values())[:_MOST_NEW_NOTES]


def _check(
    fields: Mapping[str, Any], citable: Mapping[int, Line], known: Mapping[int, Note], name: str
) -> Proposal | None:
    text = " ".join(fields["note"].split()) if isinstance(fields.get("note"), str) else ""
    topic = str(fields.get("topic")).strip().lower()
    topic, player = topic if topic in TOPICS else "other", fold(str(fields.get("player")).strip())
    said = (e for e in citable.values() if not e.character_key and fold(e.speaker) == player)
    people = {line.author: line.persona for line in said}
    # Only a player's own turns can say anything of them.
    cited = [citable[n] for n in _numbers(fields.get("lines")) if n in citable]
    cited = [
        line
        for line in cited
        if line.author in people and (line.character_key or line.persona == people[line.author])
    ]
    if not 0 < len(text) <= MAX_NOTE_CHARACTERS or len({line.author for line in cited}) != 1:
        return None
    person, persona = cited[0].author, people[cited[0].author]
    theirs = {number: note for number, note in known.items() if note.about == (person, persona)}
    if any(fold(note.text) == fold(text) for note in theirs.values()):
        return None
    old = next((theirs[n] for n in _numbers(fields.get("replaces")) if n in theirs), None)
    # A character can bind itself, but what it says about a player is only its guess.
    evidence = [e.text for e in cited if not e.character_key or topic in OPEN_MATTERS]
    # A promise is made to "you", who can be anyone in the scene.
    company = {line.speaker for line in citable.values() if topic in OPEN_MATTERS}
    names = " ".join([player, name, *company])
    if not is_supported(text, " ".join(evidence), names, old.text if old else ""):
        return None
    since = max(line.said_at for line in cited)
    note = Note(0, old.subject if old else 0, person, topic, text, since, persona=persona)
    return Proposal(note, cited)


def _numbers(value: object) -> list[int]:
    """Those in `[3, "L4"]`, `"3, 4"` or `3`."""
    return list(dict.fromkeys(map(int, _NUMBER.findall(str(value)))))


def is_supported(note: str, evidence: str, names: str = "", earlier: str = "") -> bool:
    """Whether the note keeps to the words of its evidence.

    A note may have a word of its own, as in "lives in Leeds". But at least half of what is new in
    it must be in the evidence, and so must every name and number. So must its last new word, since
    that is where most languages put the fact. `earlier` is the note that this one replaces.
    """
    said, given = set(units(evidence)), set(units(f"{names} {earlier}"))
    new = [each for each in units(note) if each in said or each not in given]
    exact = set(units(" ".join(_NAME_OR_NUMBER.findall(note)))) - given
    return bool(new) and new[-1] in said and exact <= said and share_in(new, said) >= 0.5


def share_in(terms: Sequence[int], known: Collection[int]) -> float:
    return sum(each in known for each in terms) / max(len(terms), 1)
