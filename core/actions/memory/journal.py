"""Reading the chronicle: its chapters, and the facts on people, places, things and threads."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from emorag.core.actions.caller import Caller, check_size, require_member
from emorag.core.actions.cast import characters
from emorag.core.actions.memory import subjects
from emorag.core.actions.memory.rights import Rights, rights_of
from emorag.core.cast.character import Character
from emorag.core.cast.outline import Outline
from emorag.core.chronicle.journal import Journal, subject_of
from emorag.core.chronicle.record import CHAPTER, PERSON, PLACE, PLAYER, SELF, THING, THREAD, Record
from emorag.core.engine import Engine
from emorag.core.errors import InputError, NotFoundError
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.text.words import fold

EVERYONE = "*"
"""In place of a character's name, it stands for all who can play here."""
CHAPTERS, THREADS = "chapters", "threads"
FACTS = {
    "people": (PLAYER, SELF, PERSON),
    "places": (PLACE,),
    "things": (THING,),
    THREADS: (THREAD,),
}
PARTS = (CHAPTERS, *FACTS)
MAX_SEARCH_CHARACTERS = 200


@dataclass(frozen=True)
class Page:
    records: Sequence[Record]
    number: int
    pages: int


class Book:
    """What one person may read in one place, of all that any of the cast has witnessed."""

    def __init__(
        self,
        here: PlaceSettings,
        cast: Sequence[Character | Outline],
        rights: Rights,
        journal: Journal,
    ) -> None:
        self.here = here
        self.cast = cast
        self.rights = rights
        self._journal = journal
        self.facts = list(filter(rights.may_read, journal.facts))
        self.story = journal.story
        """Arcs, and the chapters that are in none."""
        self.chapters = [each for each in journal.chapters if each.kind == CHAPTER]
        """All of them, also those in arcs."""

    @property
    def keys(self) -> list[int]:
        return [each.key for each in self.cast]

    @property
    def is_kept(self) -> bool:
        """False where the model is too small to write chapters and facts."""
        return not self.here.model.is_small

    def entry(self, number: int) -> Record:
        found = self._journal.records.get(number)
        if not (found and found.text and self.rights.may_read(found)):
            raise NotFoundError("That entry is gone, or is not one that you can read here.")
        return found

    def past(self, fact: Record) -> list[Record]:
        """What was true before, the latest first."""
        return list(filter(self.rights.may_read, self._journal.past(fact))) if fact.is_fact else []

    def chapters_in(self, arc: Record) -> list[Record]:
        return [each for each in self.chapters if each.id in arc.replaces]

    def own(self) -> list[Record]:
        return self._by_subject(each for each in self.facts if each.person == self.rights.person)

    def part(self, name: str) -> list[Record]:
        """One of `PARTS`. Threads that are open come first, the latest at the top."""
        if name == CHAPTERS:
            return self.story
        facts = [each for each in self.facts if each.kind in FACTS[name]]
        if name == THREADS:
            return sorted(facts, key=lambda each: (each.is_over, -each.since))
        return self._by_subject(facts)

    def counts(self) -> dict[str, int]:
        """How many chapters, subjects and open threads there are, by part."""
        counts = {CHAPTERS: len(self.chapters)}
        for name, kinds in FACTS.items():
            facts = [each for each in self.facts if each.kind in kinds and not each.is_over]
            counts[name] = len(facts if name == THREADS else set(map(subject_of, facts)))
        return counts

    async def about(self, typed: str) -> list[Record]:
        """The facts on a subject, or if there is no such subject, those that mention it."""
        named, mentions = await self._look_up(typed)
        return named or mentions

    async def search(self, typed: str) -> list[Record]:
        """Both of those, and then the chapters that mention it."""
        named, mentions = await self._look_up(typed)
        return [
            *named,
            *mentions,
            *await asyncio.to_thread(subjects.mentioning, self.chapters, typed),
        ]

    async def _look_up(self, typed: str) -> tuple[list[Record], list[Record]]:
        def look() -> tuple[list[Record], list[Record]]:
            facts = self._by_subject(self.facts)
            named = subjects.named(facts, typed)
            taken = {each.id for each in named}
            return named, [e for e in subjects.mentioning(facts, typed) if e.id not in taken]

        check_size(typed, MAX_SEARCH_CHARACTERS)
        return await asyncio.to_thread(look)

    def _by_subject(self, facts: Iterable[Record]) -> list[Record]:
        """The reader first, then the other players, the characters, and the rest by name."""
        sheets: dict[tuple[str, str], list[Record]] = {}
        for each in facts:
            sheets.setdefault(subject_of(each), []).append(each)

        def rank(sheet: Sequence[Record]) -> tuple[bool, bool, bool, str]:
            last = sheet[-1]
            is_own = last.person == self.rights.person
            return not is_own, not last.person, last.kind != SELF, fold(last.about)

        return [each for sheet in sorted(sheets.values(), key=rank) for each in sheet]


def part_of(record: Record) -> str:
    return next((name for name, kinds in FACTS.items() if record.kind in kinds), CHAPTERS)


async def cast_named(
    engine: Engine, caller: Caller, here: PlaceSettings, character: str
) -> Sequence[Character | Outline]:
    """Without a name, those who are present."""
    if character == EVERYONE:
        gallery = await characters.gallery(engine, caller)
        return [each for each, plays in gallery if plays] or await here.cast()
    return [await characters.find(engine, caller, character)] if character else await here.cast()


async def open_book(engine: Engine, caller: Caller, character: str = "") -> Book:
    here = await require_member(engine, caller)
    cast = await cast_named(engine, caller, here, character)
    journal = await engine.journals.of(here.place, [each.key for each in cast], to_all=False)
    return Book(here, cast, await rights_of(engine, caller, here), journal)


def page_within(number: int, pages: int) -> int:
    """A page past the end is the last one, since a list can shrink while someone reads it."""
    if number < 1:
        raise InputError("Choose a page from 1 to {last}.", last=pages)
    return min(number, pages)


def paged(records: Sequence[Record], number: int, size: int) -> Page:
    pages = max(1, math.ceil(len(records) / size))
    number = page_within(number, pages)
    return Page(records[(number - 1) * size : number * size], number, pages)
