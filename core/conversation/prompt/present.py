"""Tells the model how things stand this turn: who is speaking, the time and the mood."""

from collections.abc import Sequence

from emorag.core.chronicle.line import Line
from emorag.core.chronicle.note import OPEN_MATTERS, Note
from emorag.core.emotion.mood import Mood
from emorag.core.emotion.relationship import Relationship
from emorag.core.models import tokens
from emorag.core.text.clock import LONG_GAP, Clock, duration
from emorag.core.text.language import in_english
from emorag.core.text.words import excerpt

_QUOTED_CHARACTERS = 80


def fitting(sheet: Sequence[Note], budget: int, clock: Clock | None) -> list[Note]:
    """Whole notes, as many as fit."""
    kept = []
    for note in sheet:
        if (cost := tokens.estimate(_note(note, clock)) + 2) <= budget:
            budget -= cost
            kept.append(note)
    return kept


def about_player(name: str, sheet: Sequence[Note], clock: Clock | None) -> str:
    notes = "\n".join(_note(note, clock) for note in sheet)
    return (
        notes and f"What you know to be true of {name}, unless the scene says otherwise:\n{notes}"
    )


def _note(note: Note, clock: Clock | None) -> str:
    until = f", until {clock.ago(note.since)}" if clock else ""
    was = f" (was: {note.past[0].text}{until})" if note.past else ""
    # Without its age, "leaves tomorrow" would stay true for ever.
    age = f", as of {clock.ago(note.since)}" if clock and note.topic in OPEN_MATTERS else ""
    return f"{note.topic}{age}: {note.text}{was}"


def standing(name: str, relationship: Relationship) -> str:
    feeling = relationship.in_words()
    return f"Over time you have come to feel {feeling} towards {name}." if feeling else ""


def time_now(name: str, last_met: float | None, clock: Clock | None) -> str:
    if clock is None:
        return ""
    away = clock.now - (last_met or clock.now)
    absence = f" You last spoke with {name} {duration(away)} ago." if away >= LONG_GAP else ""
    return f"Unless the story has a time of its own, it is {clock.present()}.{absence}"


def mood_now(mood: Mood, answered: Line, name: str, causes: dict[int, Line]) -> str:
    """`causes` has the lines that the mood's feelings are about."""
    sentences = []
    for words, line_id in mood.causes():
        feeling = in_english(words)
        if (cause := causes.get(line_id or 0)) is None:
            sentences.append(f"You are {feeling}.")
            continue
        said = excerpt(cause.text, _QUOTED_CHARACTERS)
        sentences.append(f'You are {feeling} over what {cause.speaker} said: "{said}"')
        if cause.author != answered.author:
            sentences.append(f"{name} had no part in that, so do not turn it on {name}.")
    return f"Your mood: {' '.join(sentences)} Let it show without naming it." if sentences else ""
