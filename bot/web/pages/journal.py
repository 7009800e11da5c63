"""Reading, mending and exporting the chronicle."""

import asyncio

from aiohttp import web

from emorag.bot.web import books
from emorag.bot.web.call import OWN, Call, Route, cast_of, download
from emorag.bot.web.rendering import zone_of
from emorag.core.actions.memory import chronicling, evidence, journal, mending
from emorag.core.actions.memory.journal import CHAPTERS, EVERYONE, Book
from emorag.core.errors import InputError
from emorag.core.text.language import say
from emorag.core.text.words import one_of

_CHAPTER_PAGE, _FACT_PAGE = 25, 80


async def _chosen(call: Call) -> str:
    """A community's characters share a story. In a person's own chats, each has its own."""
    if not (typed := call.fields.text("character")) and call.where.at != OWN:
        return EVERYONE
    return EVERYONE if typed == EVERYONE else (await call.character_asked_for())[0].id


async def _page(call: Call, template: str, book: Book, chosen: str, **more: object) -> web.Response:
    numbers = {each.id: number for number, each in enumerate(book.chapters, start=1)}
    return await call.page(
        template, book=book, chosen=chosen, numbers=numbers, texts_of=mending.texts_of, **more
    )


@Route("GET", "/journal")
async def show(call: Call) -> web.Response:
    book = await journal.open_book(call.engine, call.caller, chosen := await _chosen(call))
    part = one_of(call.fields.text("part", CHAPTERS), journal.PARTS)
    if search := call.fields.text("search"):
        await call.count(costly=False)
    found = await book.search(search) if search else book.part(part)
    size = _CHAPTER_PAGE if part == CHAPTERS and not search else _FACT_PAGE
    return await _page(
        call,
        "journal.html",
        book,
        chosen,
        cast=await cast_of(call.engine, call.caller),
        present=await book.here.cast(),
        part=part,
        search=search,
        page=journal.paged(found, call.fields.number("page") or 1, size),
        kinds=mending.KINDS,
    )


@Route("GET", "/journal/{record:[0-9]+}")
async def open_entry(call: Call) -> web.Response:
    engine, caller, number = call.engine, call.caller, call.fields.number("page") or 1
    book = await journal.open_book(
        engine, caller, chosen := call.fields.text("character", EVERYONE)
    )
    record = book.entry(call.number_in_path("record"))
    return await _page(
        call,
        "journal_entry.html",
        book,
        chosen,
        record=record,
        part=journal.part_of(record),
        folded=journal.paged(book.chapters_in(record), number, _CHAPTER_PAGE),
        evidence=await evidence.of(engine, caller, book, record, number),
    )


@Route("POST", "/journal")
async def add(call: Call) -> web.StreamResponse:
    subject, text, kind, character = map(call.fields.text, ("subject", "text", "kind", "character"))
    note = await mending.add(call.engine, call.caller, subject, text, kind, character)
    chosen = EVERYONE if call.fields.text("showing") == EVERYONE else character
    return await call.done(
        say("The note is added."), call.url("/journal", character=chosen, search=note.about)
    )


@Route("POST", "/journal/{record:[0-9]+}")
async def correct(call: Call) -> web.StreamResponse:
    edits = call.fields.edits(mending.FIELDS)
    await mending.correct(call.engine, call.caller, call.number_in_path("record"), edits)
    return await call.done(say("The entry is corrected."))


@Route("POST", "/journal/{record:[0-9]+}/delete")
async def delete(call: Call) -> web.StreamResponse:
    record = await mending.delete(call.engine, call.caller, call.number_in_path("record"))
    # Only the entry's own page sends this, and that page is now gone.
    chosen = call.fields.text("character")
    go = call.url("/journal", character=chosen, part=journal.part_of(record)) if chosen else None
    return await call.done(say("The entry is deleted."), go)


@Route("GET", "/journal/export", cost="search")
async def export(call: Call) -> web.Response:
    ending = one_of(call.fields.text("as", "html"), ("html", "md"))
    book = await journal.open_book(call.engine, call.caller, await _chosen(call))
    if call.where.is_community:
        title = say("The story of {place}", place=call.where.name)
    elif book.cast[1:]:
        title = say("Your stories")
    else:
        title = say("Your story with {character}", character=book.cast[0].name)
    contents = await asyncio.to_thread(books.contents, book, title, zone_of(call.request))
    if ending == "md":
        text = await asyncio.to_thread(books.markdown, contents)
    else:
        text = await call.html("book.html", contents=contents)
    return download(text.encode(), f"journal.{ending}")


@Route("GET", "/journal/chronicle", cost="search")
async def show_cost(call: Call) -> web.Response:
    offer = await chronicling.offer(call.engine, call.caller, chosen := await _chosen(call))
    return await call.page("journal_chronicle.html", offer=offer, chosen=chosen)


@Route("POST", "/journal/chronicle")
async def chronicle(call: Call) -> web.StreamResponse:
    offer = await chronicling.start(call.engine, call.caller, chosen := await _chosen(call))
    if offer.refusal:
        raise InputError(offer.refusal)
    return await call.done(
        say("It has begun. Chapters appear here as they are written."),
        call.url("/journal", character=chosen),
    )
