"""Seeing, correcting and deleting what a character has noted about you."""

import time
from collections.abc import Sequence

from emorag.bot.commands.arguments import whole_number
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.memory.memories import CHARACTER
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.memory import notes
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.record import (
    Record,
)
from emorag.core.errors import InputError
from emorag.core.text.clock import Clock
from emorag.core.text.language import Text, say
from emorag.core.text.words import excerpt, one_of

_ACTIONS = ("show", "correct", "delete")
_HOW = Text("`/notes correct NUMBER TEXT` corrects a note, and `/notes delete NUMBER` deletes one.")
_PAST_SHOWN = 3


@command(
    "notes",
    Text("Show, correct or delete what the character has noted about you"),
    Option("action", Text("What to do"), choices=_ACTIONS),
    Option("number", Text("The note's number")),
    Option("text", Text("Its new text")),
    CHARACTER,
)
async def manage(
    call: Call, action: str = "", number: str = "", text: str = "", character: str = ""
) -> None:
    if number and not action:
        raise InputError("Say what to do with it. {advice}", advice=_HOW)
    note_id = whole_number(number.removeprefix("#"))
    if one_of(action or "show", _ACTIONS) == "show":
        await _show(call, character)
    elif action == "correct":
        await notes.correct(call.engine, call.caller, note_id, text)
        await call.reply(say("Note {number} is corrected.", number=note_id))
    else:
        await notes.delete(call.engine, call.caller, note_id)
        await call.reply(
            say(
                "Note {number} is deleted. To remove what you said too, use /forget.",
                number=note_id,
            )
        )


async def _show(call: Call, character: str) -> None:
    sheet = await notes.sheet(call.engine, call.caller, character)
    name = plain(sheet.character.name)
    if sheet.notes:
        entries = (_entry(note, sheet.cited[note.id], sheet.past[note.id]) for note in sheet.notes)
        await call.reply(
            say("**{character}** knows this of you:", character=name), *entries, f"\n{_HOW}"
        )
    elif sheet.are_taken:
        await call.reply(
            say(
                "**{character}** has no notes on you here yet. They are taken every few turns.",
                character=name,
            )
        )
    else:
        await call.reply(
            say(
                "**{character}** takes no notes, because the built-in model is too small for it.",
                character=name,
            )
        )


def _entry(note: Record, cited: Sequence[Line], past: Sequence[Record]) -> str:
    clock, past = Clock(time.time()), past[:_PAST_SHOWN]
    ends = zip(past, (note, *past), strict=False)
    details = [
        say("Was: {note}, until {ago}", note=old.text, ago=clock.age(new.since))
        for old, new in ends
    ]
    details.append(
        say("From: {line}", line=excerpt(cited[0].text, 80)) if cited else say("In your own words")
    )
    heading = f"**{note.id}.** {plain(f'{note.about}: {note.text}')}"
    return "\n".join([heading, *(f"*{plain(each)}*" for each in details)])
