"""Looking up, adding, correcting and deleting the notes on anyone and anything."""

import re
import time
from collections.abc import Sequence

from emorag.bot.commands.arguments import whole_number
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.memory.memories import CHARACTER
from emorag.bot.commands.spec import Option
from emorag.bot.words import journal as words
from emorag.bot.words.markup import plain
from emorag.core.actions.caller import Caller
from emorag.core.actions.memory import evidence, journal, mending
from emorag.core.actions.memory.journal import Book
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.record import MAX_FACT_CHARACTERS, Record
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.text.clock import Clock
from emorag.core.text.language import Text, say, say_list
from emorag.core.text.words import excerpt, one_of

_ACTIONS = ("show", "add", "correct", "delete")
_HOW = Text("`/notes correct NUMBER TEXT` corrects a note, and `/notes delete NUMBER` deletes one.")
_OTHERS = Text(
    "For the rest, give a name, as in `/notes Oswin`, "
    "or one of `people`, `places`, `things`, `threads` and `chapters`."
)
_PAGE, _PAST_SHOWN, _QUOTED = 8, 2, 80


async def _subjects(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    book = await journal.open_book(engine, caller)
    names = dict.fromkeys(each.about for each in reversed(book.facts) if each.about)
    return [(name, "") for name in (*journal.PARTS, *names)]


@command(
    "notes",
    Text("Show the notes on you or on any subject, or add, correct or delete one"),
    Option("action", Text("What to do"), choices=_ACTIONS),
    Option("number", Text("The note's number, to correct or delete it")),
    Option("text", Text("A subject to show, SUBJECT: TEXT to add, or a note's new text")),
    Option(
        "subject",
        Text("A name, or people, places, things, threads or chapters"),
        suggest=_subjects,
        named=True,
    ),
    Option("kind", Text("What a new subject is"), choices=mending.KINDS, named=True),
    Option("page", Text("Which page"), named=True),
    CHARACTER,
)
async def manage(
    call: Call,
    action: str = "",
    number: str = "",
    text: str = "",
    subject: str = "",
    kind: str = "",
    page: str = "1",
    character: str = "",
) -> None:
    note_id = whole_number(number.removeprefix("#"))
    if note_id and not (action or text):
        raise InputError("Say what to do with it. {advice}", advice=_HOW)
    # In typed text, a subject's first word stands where a number would.
    typed = f"{number} {text}".strip()
    if one_of(action or "show", _ACTIONS) == "show":
        await _show(call, subject or typed, whole_number(page), character)
    elif action == "add":
        await _add(call, subject, typed, kind, character)
    elif action == "correct":
        await mending.correct(call.engine, call.caller, note_id, text)
        await call.reply(say("Note {number} is corrected.", number=note_id))
    elif (await mending.delete(call.engine, call.caller, note_id)).is_arc:
        await call.reply(
            say("Note {number} is deleted, and its chapters are back.", number=note_id)
        )
    else:
        await call.reply(
            say(
                "Note {number} is deleted. To remove what was said too, use /forget.",
                number=note_id,
            )
        )


async def _add(call: Call, subject: str, text: str, kind: str, character: str) -> None:
    if not subject:
        subject, *rest = re.split("[:：]", text, maxsplit=1)
        if not (text := "".join(rest)):
            raise InputError("Give a subject and a colon first, as in `/notes add me: fears owls`.")
    note = await mending.add(call.engine, call.caller_alone, subject, text, kind, character)
    await call.reply(
        say(
            "Added as note {number}, on **{subject}** ({kind}).",
            number=note.id,
            subject=plain(note.about),
            kind=words.KIND_NAMES[note.kind],
        )
    )


async def _show(call: Call, subject: str, number: int, character: str) -> None:
    part = subject.lower()

    async def worded(caller: Caller) -> list[str]:
        book = await journal.open_book(call.engine, caller, character)
        if is_own := part in ("", mending.ME):
            found = book.own()
        elif part == journal.CHAPTERS:
            found = sorted({*book.story, *book.chapters}, key=lambda e: (-e.since, -e.id))
        else:
            found = book.part(part) if part in journal.FACTS else await book.about(subject)
        if not found:
            return [_nothing(book, is_own), str(_OTHERS)]
        page = journal.paged(found, number, _PAGE)
        cited = await evidence.first_lines(call.engine, caller, book, page.records)
        said = []
        for sheet in words.sheets(page.records):
            said.append(f"\n**{plain(words.title_of(sheet[-1]))}**")
            said += (_entry(each, cited.get(each.id), book.past(each)) for each in sheet)
        said.append("")
        if page.number < page.pages:
            said.append(
                say(
                    "This is page {page} of {pages}. Add `page={next}` for the next.",
                    page=page.number,
                    pages=page.pages,
                    next=page.number + 1,
                )
            )
        said += [str(_HOW)] * any(map(book.rights.may_mend, page.records))
        said += [str(_OTHERS)] * is_own
        return "\n".join(said).strip().splitlines()

    await call.show(worded)


def _nothing(book: Book, is_own: bool) -> str:
    if not book.is_kept:
        return str(words.TOO_SMALL)
    if not is_own:
        return say("There are no such notes that you can read here.")
    return say(
        "There are no notes on you here yet. They are taken as you play with **{characters}**.",
        characters=plain(say_list((each.name for each in book.cast), "or")),
    )


def _entry(note: Record, cited: Line | None, past: Sequence[Record]) -> str:
    clock, past = Clock(time.time()), past[:_PAST_SHOWN]
    details = [
        say("Was: {note}, until {ago}", note=excerpt(old.text, _QUOTED), ago=clock.age(new.since))
        for old, new in zip(past, (note, *past), strict=False)
    ]
    if cited and note.is_fact:
        details.append(say("From: {line}", line=words.quoted(cited, _QUOTED)))
    elif note.by_hand:
        details.append(say("Written by hand"))
    text = note.text if note.is_fact else excerpt(note.text, MAX_FACT_CHARACTERS)
    marked = " · ".join([*(f"*{mark}*" for mark in words.marks_of(note)), plain(text)])
    return "\n".join([f"**{note.id}.** {marked}", *(f"*{plain(each)}*" for each in details)])
