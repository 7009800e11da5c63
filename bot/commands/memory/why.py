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
from emorag.core.text.language import Text
from emorag.core.text.words import counted, excerpt, one_of

_FIGURES = "figures"
_SHOWN = 5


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
            return ["There is no reply here to explain yet."]
        used = {"Lore": "; ".join(found.lore), "Notes": "; ".join(n.text for n in found.notes)}
        hidden = f"• {counted(found.hidden, 'memory')} that the author keeps private."
        return [
            *(_in_figures(found) if figures else _in_words(found)),
            *([hidden] if found.hidden else []),
            *(f"{kind}: {plain(excerpt(text, 300))}" for kind, text in used.items() if text),
        ]

    await call.show(worded)


def _heading(found: Behind) -> str:
    anything = found.recalled or found.hidden
    return f"{plain(found.speaker)} recalled" + (":" if anything else " nothing.")


def _in_words(found: Behind) -> list[str]:
    lines = [_heading(found)]
    for each in found.recalled[:_SHOWN]:
        lines.append(f"• {_quote(each, found)}\n*{plain(reason_for(each))}*")
    if (more := len(found.recalled) - _SHOWN) > 0:
        lines.append(f"And {more} more. `/why {_FIGURES}` shows all, with their scores.")
    return lines


def _quote(each: Recollection, found: Behind) -> str:
    text = each.passage or each.stored.memory.transcript(found.speaker)
    return plain(f"#{each.stored.id} {excerpt(text, 100)}")


def _in_figures(found: Behind) -> list[str]:
    feeling = describe(np.array(found.query_emotion, dtype=np.float32))
    lines = [f"The message felt: {feeling}. With **{found.strategy}**, {_heading(found)}"]
    for rank, each in enumerate(found.recalled, start=1):
        hit, felt = each.hit, describe(each.stored.encoding.emotion)
        lines.append(f"**{rank}.** {_quote(each, found)}")
        if hit.signals.keys() & {PINNED, RELATIONSHIP} or hit.follows:
            lines.append(f"*{felt} · {plain(reason_for(each).lower())}*")
            continue
        distances = f"semantic {hit.semantic_distance:.2f}, emotion {hit.emotion_distance:.2f}"
        lines.append(f"*{felt} · distance: {distances}*")
        if parts := [f"{name} {p:+.1f}" for name, p in hit.signals.items() if abs(p) >= 0.05]:
            lines.append(f"*score: {', '.join(parts)}*")
    return lines
