"""The lines that a record came from, as far as the reader's place may see them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from emorag.core.actions.caller import Caller
from emorag.core.actions.cast import authored
from emorag.core.actions.memory.journal import Book, page_within
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.record import Record
from emorag.core.chronicle.stretches import lines_of, ref_of
from emorag.core.engine import Engine
from emorag.core.storage.memory import memories
from emorag.core.storage.story import excerpts, records
from emorag.core.storage.story.sources import LINE, MEMORY, Ref, ids_of

_CHAPTER_PAGE, _FACT_PAGE, _AROUND = 100, 10, 3


@dataclass(frozen=True)
class Evidence:
    passages: Sequence[Sequence[Line]]
    """Each is a run of lines with none left out."""
    cited: Collection[Ref]
    page: int
    pages: int

    def cites(self, line: Line) -> bool:
        return ref_of(line) in self.cited


async def of(engine: Engine, caller: Caller, book: Book, record: Record, page: int = 1) -> Evidence:
    """A chapter's lines, or a fact's with those said just before and after them."""
    db, place = engine.database, book.here.place
    cited = (await records.cited_by(db, [record.id]))[record.id]
    size = _FACT_PAGE if record.is_fact else _CHAPTER_PAGE
    pages = max(1, math.ceil(len(cited) / size))
    page = page_within(page, pages)
    shown = cited[(page - 1) * size : page * size]
    if not record.is_fact:
        said = await _said(engine, caller, book, shown)
        return Evidence([said] if said else [], set(cited), page, pages)
    witnesses = (await records.witnesses(db, [record.id]))[record.id]
    passages: list[list[Line]] = []
    for number in ids_of(shown, LINE):
        near = await excerpts.around(db, place, witnesses, number, _AROUND)
        if passages and near and near[0] in passages[-1]:
            passages[-1] += [line for line in near if line not in passages[-1]]
        elif near:
            passages.append(near)
    for ref in (each for each in shown if each.kind == MEMORY):
        passages.append(await _said(engine, caller, book, [ref]))
    return Evidence(list(filter(None, passages)), set(cited), page, pages)


async def first_lines(
    engine: Engine, caller: Caller, book: Book, facts: Sequence[Record]
) -> dict[int, Line]:
    """By the fact's id. One that a person wrote has none."""
    cited = await records.cited_by(engine.database, [each.id for each in facts])
    first = {number: refs[0] for number, refs in cited.items() if refs}
    said = {ref_of(e): e for e in reversed(await _said(engine, caller, book, first.values()))}
    return {number: said[ref] for number, ref in first.items() if ref in said}


async def _said(engine: Engine, caller: Caller, book: Book, refs: Collection[Ref]) -> list[Line]:
    """An imported chat has no lines of its own, so its memories stand for them."""
    db, place = engine.database, book.here.place
    said = await excerpts.visible(db, place, ids_of(refs, LINE))
    found = await memories.visible(db, ids_of(refs, MEMORY), place.visible_scopes)
    names = {each.key: each.name for each in book.cast}
    # An imported chat was not said where players could read it, so each sees only their own part.
    sees_all, person = book.rights.is_admin and not book.rights.overheard, book.rights.person
    own = (each for each in found.values() if sees_all or each.memory.author == person)
    for stored in (await authored.readable(engine, caller, own)).values():
        said += lines_of(stored, names.get(stored.character_key, ""))
    return said
