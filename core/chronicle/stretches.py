"""Cuts what is in no chapter yet into stretches, each of which becomes one."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from emorag.core.chronicle.line import Line
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import STORY, community_of, story_of
from emorag.core.models import tokens
from emorag.core.places.place import Place
from emorag.core.storage.database import Row
from emorag.core.storage.story import lines
from emorag.core.storage.story.sources import LINE, MEMORY, Ref
from emorag.core.text.clock import LONG_GAP

_TOKENS_A_LINE = 4
# After a long gap, a stretch ends once it has this share of its room.
_FULL_ENOUGH = 0.25


@dataclass(frozen=True)
class Stretch:
    """Lines of one scene and one scope, which the same characters witnessed."""

    conversation: str
    scope: str
    scene: int
    witnesses: frozenset[int]
    lines: Sequence[Line]
    """Those of an imported chat have no id, only a `memory_id`."""
    is_open: bool = False
    """Whether play may still add to it."""

    @property
    def place(self) -> Place:
        return place_with(self.conversation, self.scope)

    @cached_property
    def tokens(self) -> int:
        return sum(map(cost_of, self.lines))

    @property
    def replies(self) -> int:
        return sum(bool(line.character_key) for line in self.lines)

    @property
    def is_played(self) -> bool:
        """False for a greeting that nobody has answered."""
        return len(self.lines) > 1 or self.replies < len(self.lines)

    def without_last_turn(self) -> "Stretch":
        """That one is often retried or undone."""
        return replace(self, lines=[e for turn in _turns(self.lines)[:-1] for e in turn])


def place_with(conversation: str, scope: str) -> Place:
    """The place that gave lines their scope, whatever has become of that channel since."""
    outer = scope.partition(STORY)[0]
    return Place(
        conversation,
        community_of(scope),
        private=outer.startswith("private:"),
        room=outer.partition("/")[2] if outer.startswith("room:") else None,
        story=story_of(scope),
    )


def ref_of(line: Line) -> Ref:
    return Ref(LINE, line.id) if line.id else Ref(MEMORY, line.memory_id or 0)


def cost_of(line: Line) -> int:
    return tokens.estimate(line.speaker) + tokens.estimate(line.text) + _TOKENS_A_LINE


def of_play(rows: Sequence[Row], room: int) -> list[Stretch]:
    """Oldest first. A greeting that nobody answered makes none."""
    grouped: defaultdict[tuple[str, str, int, frozenset[int]], list[Row]] = defaultdict(list)
    for row in rows:
        grouped[row["conversation"], row["scope"], row["scene"], row["witnesses"]].append(row)
    found = []
    for key, own in grouped.items():
        *closed, last = cut(Stretch(*key, list(map(lines.from_row, own))), room)
        found += [*closed, replace(last, is_open=bool(own[-1]["in_scene"]))]
    played = (each for each in found if each.is_open or each.is_played)
    return sorted(played, key=lambda each: each.lines[0].id or 0)


def of_imports(
    remembered: Sequence[StoredMemory], names: Mapping[int, str], room: int
) -> list[Stretch]:
    """`names` has the characters' names by their keys."""
    found = []
    for (key, scope, _), chat in groupby(
        remembered, lambda e: (e.character_key, e.scope, e.memory.story)
    ):
        own = list(chat)
        said = [line for each in own for line in lines_of(each, names[key])]
        conversation = own[0].memory.conversation or ""
        found += cut(Stretch(conversation, scope, -own[0].id, frozenset([key]), said), room)
    return found


def lines_of(stored: StoredMemory, character: str) -> Iterator[Line]:
    memory, key = stored.memory, stored.character_key
    line = Line(
        memory.speaker or "Someone",
        memory.text,
        memory.author or "",
        memory.time or 0,
        character_key=key if memory.speaker == character else None,
        turn=str(stored.id),
        memory_id=stored.id,
    )
    yield line
    if memory.reply:
        yield replace(line, speaker=character, text=memory.reply, character_key=key)


def cut(whole: Stretch, room: int) -> list[Stretch]:
    """Into even parts that fit the room, between turns where it can."""
    even = whole.tokens / math.ceil(whole.tokens / room)
    parts: list[list[Line]] = [[]]
    used = 0
    for turn in _turns(whole.lines):
        fits = sum(map(cost_of, turn)) <= room
        for piece in [turn] if fits else [list(same) for _, same in groupby(turn, ref_of)]:
            cost = sum(map(cost_of, piece))
            is_late = (
                used > _FULL_ENOUGH * room and piece[0].said_at - parts[-1][-1].said_at > LONG_GAP
            )
            if used and (used >= even or used + cost > room or is_late):
                parts.append([])
                used = 0
            parts[-1] += piece
            used += cost
    return [replace(whole, lines=part) for part in parts]


def _turns(said: Sequence[Line]) -> list[list[Line]]:
    return [list(turn) for _, turn in groupby(said, lambda line: line.turn)]
