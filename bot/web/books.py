"""Lays the journal out as a book, for `book.html` and for Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import groupby

from emorag.bot.web.rendering import day_in
from emorag.bot.words import journal as words
from emorag.bot.words.markup import plain
from emorag.core.actions.memory.journal import CHAPTERS, FACTS, Book
from emorag.core.chronicle.record import Record
from emorag.core.text.language import say


@dataclass(frozen=True)
class Section:
    title: str
    details: Sequence[str] = ()
    text: str = ""
    facts: Sequence[Record] = ()


@dataclass(frozen=True)
class Part:
    title: str
    sections: Sequence[Section]
    summary: str = ""


@dataclass(frozen=True)
class Contents:
    title: str
    parts: Sequence[Part]


def contents(book: Book, title: str, zone: tzinfo) -> Contents:
    """Each arc is a part with its chapters. The facts follow, as they stand at the end."""
    waiting = {}
    for number, each in enumerate(book.chapters, start=1):
        heading = say("{number}. {title}", number=number, title=words.title_of(each))
        dated = [day_in(zone, each.began)] if each.began else []
        waiting[each.id] = Section(heading, [*dated, *words.marks_of(each)], each.text)
    parts: list[Part] = []
    for is_arc, run in groupby(book.story, lambda each: each.is_arc):
        if not is_arc:
            loose = [waiting.pop(each.id) for each in run if each.id in waiting]
            parts.append(Part(str(words.PART_NAMES[CHAPTERS]), loose))
            continue
        for arc in run:
            folded = [waiting.pop(each.id) for each in book.chapters_in(arc) if each.id in waiting]
            parts.append(Part(words.title_of(arc), folded, arc.text))
    for name in FACTS:
        if sheets := words.sheets(book.part(name)):
            sections = [Section(words.title_of(each[-1]), facts=each) for each in sheets]
            parts.append(Part(str(words.PART_NAMES[name]), sections))
    return Contents(title, parts)


def markdown(book: Contents) -> str:
    return "\n\n".join(filter(None, _blocks(book))) + "\n"


def _blocks(book: Contents) -> Iterator[str]:
    yield f"# {_escaped(book.title)}"
    for part in book.parts:
        yield f"## {_escaped(part.title)}"
        yield part.summary and f"> {_escaped(part.summary)}"
        for section in part.sections:
            yield f"### {plain(section.title)}"
            yield " · ".join(f"*{each}*" for each in section.details)
            yield _escaped(section.text)
            yield "\n".join(
                " · ".join([f"- {_escaped(each.text)}", *(f"*{m}*" for m in words.marks_of(each))])
                for each in section.facts
            )


def _escaped(text: str) -> str:
    """Also keeps a paragraph from being read as a list."""
    return re.sub(r"\A(\d*)([-+.)])", r"\1\\\2", plain(" ".join(text.split())))
