"""The story so far, or what one player has missed. No model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.actions.caller import Caller
from emorag.core.actions.memory.journal import Book, Page, open_book, page_within
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.record import Record
from emorag.core.engine import Engine
from emorag.core.storage.story import excerpts

PAGE_CHARACTERS = 3000
MOST_COUNTED = 500
_HEADING_CHARACTERS, _LAST_LINES = 30, 4


@dataclass(frozen=True)
class Recap:
    book: Book
    page: Page
    """The first has the latest parts. Each page is in the story's order."""
    earlier: int
    """How many parts are on the pages after it."""
    untold: int
    """How many later lines are in no chapter yet. It stops at `MOST_COUNTED`."""
    last_lines: Sequence[Line]
    """The last few of those, all from one scene."""
    played_at: float | None = None
    """For what was missed, when the player last played. None if they never have."""


async def so_far(engine: Engine, caller: Caller, page: int = 1, character: str = "") -> Recap:
    book = await open_book(engine, caller, character)
    told_until = max((each.since for each in book.story), default=0)
    return await _recap(engine, book, book.story, page, told_until)


async def missed(engine: Engine, caller: Caller, page: int = 1, character: str = "") -> Recap:
    """Someone who has never played here has missed it all."""
    book = await open_book(engine, caller, character)
    since = await excerpts.last_played(engine.database, book.here.place, caller.person.id)
    if since is None:
        return await so_far(engine, caller, page, character)
    parts: dict[int, Record] = {}
    for each in book.story:
        opened = book.chapters_in(each) if each.is_arc and each.began <= since else [each]
        parts |= {part.id: part for part in opened if part.since > since}
    return await _recap(engine, book, list(parts.values()), page, since, played_at=since)


async def _recap(
    engine: Engine,
    book: Book,
    parts: Sequence[Record],
    number: int,
    lines_after: float,
    played_at: float | None = None,
) -> Recap:
    pages = _from_the_end(parts)
    number = page_within(number, len(pages))
    untold, last_lines = await excerpts.untold(
        engine.database, book.here.place, book.keys, lines_after, MOST_COUNTED, _LAST_LINES
    )
    return Recap(
        book,
        Page(pages[number - 1], number, len(pages)),
        earlier=sum(map(len, pages[number:])),
        untold=untold,
        last_lines=last_lines,
        played_at=played_at,
    )


def _from_the_end(parts: Sequence[Record]) -> list[list[Record]]:
    pages: list[list[Record]] = [[]]
    used = 0
    for each in reversed(parts):
        size = len(each.whole) + _HEADING_CHARACTERS
        if used and used + size > PAGE_CHARACTERS:
            pages.append([])
            used = 0
        pages[-1].insert(0, each)
        used += size
    return pages
