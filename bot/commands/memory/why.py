"""Showing what was behind the last reply."""

import numpy as np

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.bot.words.reasons import reason_for
from emorag.core.actions.caller import Caller
from emorag.core.actions.memory import recalling
from emorag.core.actions.memory.recalling import Behind
from emorag.core.emotion.vector import describe
from emorag.core.memory.query import PINNED, RELATIONSHIP, Recollection
from emorag.core.text.language import Text, say, say_count
from emorag.core.text.words import excerpt, one_of

_FIGURES = "figures"
_SHOWN = 5
_SIGNALS = {
    "meaning": Text("meaning"),
    "words": Text("words"),
    "detail": Text("detail"),
    "neighbours": Text("neighbours"),
    "speaker": Text("speaker"),
    "others": Text("others"),
    "date": Text("date"),
    "emotion": Text("emotion"),
    "later": Text("later"),
}


@command(
    "why",
    Text("Show the memories, lore and notes behind the last reply"),
    Option("show", Text("Every memory, with its scores"), choices=(_FIGURES,)),
)
async def why(call: Call, show: str = "") -> None:
    figures = show and one_of(show, (_FIGURES,))

    async def worded(caller: Caller) -> list[str]:
        found = await recalling.last_recall(call.engine, caller)
        if found is None:
            return [say("There is no reply here to explain yet.")]
        lines = _in_figures(found) if figures else _in_words(found)
        if found.hidden:
            lines.append(
                say_count(
                    "• {count} memory that the author keeps private.",
                    "• {count} memories that the author keeps private.",
                    found.hidden,
                )
            )
        if lore := "; ".join(found.lore):
            lines.append(say("Lore: {entries}", entries=plain(excerpt(lore, 300))))
        if notes := "; ".join(note.text for note in found.notes):
            lines.append(say("Notes: {notes}", notes=plain(excerpt(notes, 300))))
        return lines

    await call.show(worded)


def _heading(found: Behind) -> str:
    if found.recalled or found.hidden:
        return say("{character} recalled:", character=plain(found.speaker))
    return say("{character} recalled nothing.", character=plain(found.speaker))


def _in_words(found: Behind) -> list[str]:
    lines = [_heading(found)]
    for each in found.recalled[:_SHOWN]:
        lines.append(f"• {_quote(each, found)}\n*{plain(reason_for(each))}*")
    if (more := len(found.recalled) - _SHOWN) > 0:
        lines.append(
            say("And {number} more. `/why figures` shows all, with their scores.", number=more)
        )
    return lines


def _quote(each: Recollection, found: Behind) -> str:
    text = each.passage or each.stored.memory.transcript(found.speaker)
    return plain(f"#{each.stored.id} {excerpt(text, 100)}")


def _in_figures(found: Behind) -> list[str]:
    feeling = describe(np.array(found.query_emotion, dtype=np.float32))
    lines = [
        say(
            "The message felt: {feeling}. With **{strategy}**, {what_was_recalled}",
            feeling=feeling,
            strategy=found.strategy,
            what_was_recalled=_heading(found),
        )
    ]
    for rank, each in enumerate(found.recalled, start=1):
        hit, felt = each.hit, describe(each.stored.encoding.emotion)
        lines.append(f"**{rank}.** {_quote(each, found)}")
        if hit.signals.keys() & {PINNED, RELATIONSHIP} or hit.follows:
            lines.append(f"*{felt} · {plain(reason_for(each).lower())}*")
            continue
        distances = say(
            "distance: semantic {semantic:.2f}, emotion {emotion:.2f}",
            semantic=hit.semantic_distance,
            emotion=hit.emotion_distance,
        )
        lines.append(f"*{felt} · {distances}*")
        parts = [
            say("{signal} {points:+.1f}", signal=_SIGNALS.get(name, name), points=points)
            for name, points in hit.signals.items()
            if abs(points) >= 0.05
        ]
        if parts:
            lines.append(say("*score: {parts:list}*", parts=parts))
    return lines
