"""Writes the chronicle into a prompt: the story so far, and the facts that a turn needs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from zoneinfo import ZoneInfo

from emorag.core.arrays import Floats
from emorag.core.chronicle.journal import BEARS, Journal, on_sheets, subject_of
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.record import ARC, THREAD, Record
from emorag.core.memory.index.terms import asks
from emorag.core.models import tokens
from emorag.core.text.clock import LONG_GAP, Clock
from emorag.core.text.quoting import quoted, spoken, unbracketed

_STORY = "[The story so far, oldest first."
_FACTS = (
    "[What you know to be true now, unless the scene says otherwise. "
    "Where two disagree, the later one holds."
)
_BEFORE, _AFTER = "[How the last scene ended:]", "[That scene is over.]"
# Shares of the room for facts: the speaker's, open threads, and whatever bears on the message.
_SPEAKER_SHARE, _THREADS_SHARE, _BEARING_SHARE = 0.22, 0.22, 0.3
_LINES_BEFORE, _EARLIER_WEIGHT = 2, 0.6
_NAMED_AS_REASONS = 6


@dataclass
class StoryPrompt:
    """Each method returns its text with what that holds. Use a thread."""

    journal: Journal = field(default_factory=lambda: Journal(()))
    speaker: tuple[str, str] = ("", "")
    """The person and their persona."""
    scene: tuple[str, int] = ("", 0)
    """The conversation, and its present scene."""
    before: Sequence[Line] = ()
    """The last lines of the scene before, as far as they are in no chapter."""
    clock: Clock | None = None
    subject: str = ""
    vectors: Sequence[Floats] = ()

    def so_far(self, room: int, window: Sequence[Line] = ()) -> tuple[str, list[Record]]:
        """Without the chapters that the window holds. Short of room, old ones lose their text."""
        start = window[0].said_at if window else math.inf
        told = [
            each
            for each in self.journal.story
            if not each.outdated and not (self._is_now(each) and each.began >= start)
        ]
        texts = list(map(_chapter, told))
        headings = self._headings(told)
        excess = tokens.estimate("\n".join([_STORY, *headings, *texts])) - room
        # First all but the latest keep only their titles, and then the oldest go altogether.
        titles = list(map(_title, told[:-1]))
        for at, shorter in (*enumerate(titles), *((at, "") for at in range(len(told)))):
            if excess > 0:
                excess -= tokens.estimate(texts[at]) - tokens.estimate(shorter)
                excess -= 0 if shorter or not texts[at] else tokens.estimate(headings[at])
                texts[at] = shorter
        return self._told(told, texts), [e for e, text in zip(told, texts, strict=True) if text]

    def tellings(self, told: Sequence[Record]) -> Iterator[str]:
        """Each way in which `so_far` can have written these."""
        for at in range(len(told)):
            yield self._told(told, [*map(_title, told[:at]), *map(_chapter, told[at:])])

    def _told(self, told: Sequence[Record], texts: Sequence[str]) -> str:
        shown = [each for each, text in zip(told, texts, strict=True) if text]
        parts = zip(self._headings(shown), filter(None, texts), strict=True)
        written = "\n".join(filter(None, (part for pair in parts for part in pair)))
        return written and f"{_STORY}\n{written}]"

    def _is_now(self, record: Record) -> bool:
        return (record.conversation, record.scene) == self.scene

    def _headings(self, told: Sequence[Record]) -> list[str]:
        """One for each record. It is empty where a scene goes on."""
        scenes = [(each.conversation, each.scene) for each in told]
        last = next((each for each in reversed(scenes) if each != self.scene), None)
        headings = []
        for at, (each, scene) in enumerate(zip(told, scenes, strict=True)):
            goes_on = at and scenes[at - 1] == scene and told[at - 1].kind != ARC
            name = {last: "The last scene", self.scene: "Earlier in this scene"}.get(
                scene, "A scene"
            )
            name = "Earlier" if each.kind == ARC else name
            headings.append("" if goes_on and each.kind != ARC else f"{name}{self._date(each)}:")
        return headings

    def _date(self, record: Record) -> str:
        """A date and not an age, so that the text stays the same for a server's cache."""
        if not (self.clock and record.began > 0):
            return ""
        day = datetime.fromtimestamp(record.began, ZoneInfo(self.clock.zone))
        return f", {day.day} {day:%B %Y}"

    def last_scene(self, room: int) -> tuple[str, list[Line]]:
        kept: list[Line] = []
        room -= tokens.estimate(_BEFORE + _AFTER)
        for line in reversed(self.before):
            if (room := room - tokens.estimate(spoken(line.speaker, line.text)) - 1) < 0:
                break
            kept.insert(0, line)
        return ending_of(kept), kept

    def facts(
        self, room: int, spare: int, lines: Sequence[Line], told: str
    ) -> tuple[str, list[Record], list[Record]]:
        """Also returns the records that it holds, and those that matter most to the message.

        The weaker ones may have the `spare` tokens too, if the message asks or opens a scene.
        A chapter can be among them, unless the story that is `told` has it whole.
        """
        journal, subject = self.journal, self.subject or lines[-1].text
        scores = journal.scores(subject, self.vectors)
        if earlier := " ".join(line.text for line in lines[-1 - _LINES_BEFORE : -1]):
            for number, score in journal.scores(earlier, ()).items():
                scores[number] = max(scores[number], _EARLIER_WEIGHT * score)
        known = (each for each in (*journal.facts, *journal.chapters) if not each.outdated)
        known = (e for e in known if e.is_fact or not (e.is_arc or _chapter(e) in told))
        ranked = on_sheets(sorted(known, key=lambda each: (-scores[each.id], -each.since)))
        own = [each for each in ranked if (each.person, each.persona) == self.speaker]
        own.sort(key=lambda each: each.is_past)
        threads = [each for each in ranked if each.kind == THREAD and not each.is_over]
        bearing = [each for each in ranked if scores[each.id] >= BEARS]
        is_curious = asks(subject) or len(lines) <= _LINES_BEFORE + 1
        chosen: dict[int, Record] = {}
        left = room - tokens.estimate(_FACTS)
        # Whatever one kind leaves unused goes to the next.
        for wanted, share in (
            (bearing, _BEARING_SHARE),
            (own, _SPEAKER_SHARE),
            (threads, _THREADS_SHARE),
        ):
            left -= self._choose(chosen, wanted, min(left, int(room * share)))
        for wanted in (bearing, own, threads):
            left -= self._choose(chosen, wanted, left)
        left = left + spare if is_curious else 0
        # A chapter takes the room of several facts, so only one that bears on the message comes.
        for wanted in (bearing, threads, [each for each in ranked if each.is_fact]):
            left -= self._choose(chosen, wanted, left)
        held = list(chosen.values())
        reasons = [each for each in ranked if each.is_fact and each.id in chosen]
        return self.sheets(held), held, reasons[:_NAMED_AS_REASONS]

    def _choose(self, chosen: dict[int, Record], wanted: Iterable[Record], room: int) -> int:
        """Returns the tokens that it used."""
        used, subjects = 0, {subject_of(each) for each in chosen.values()}
        for each in (each for each in wanted if each.id not in chosen):
            label = 0 if subject_of(each) in subjects else tokens.estimate(each.about) + 6
            if used + (cost := tokens.estimate(self._fact(each)) + label + 1) <= room:
                chosen[each.id], used = each, used + cost
                subjects.add(subject_of(each))
            elif room - used < 20:
                break
        return used

    def _fact(self, fact: Record) -> str:
        text = fact.text if not fact.is_claim else f"(only a claim by {fact.text})"
        is_open = fact.kind == THREAD and not fact.is_over
        if is_open and self.clock and self.clock.now - fact.since >= LONG_GAP:
            # Without its age, "leaves tomorrow" would stay true for ever.
            text += f" (as of {self.clock.ago(fact.since)})"
        return text

    def sheets(self, held: Sequence[Record]) -> str:
        def label(each: Record) -> tuple[int, str, object]:
            if not each.is_fact:
                return 3, f"From an earlier scene{self._date(each)}", each.since
            if each.kind == THREAD:
                return (
                    (2, "Over", subject_of(each))
                    if each.is_over
                    else (1, "Still open", subject_of(each))
                )
            return 0, "", subject_of(each)

        sheets = []
        for (_, kind, _), own in groupby(
            sorted(held, key=lambda e: (label(e), e.since, e.id)), label
        ):
            facts = list(own)
            name = ", ".join(filter(None, (kind, facts[-1].about)))
            sheets.append(unbracketed(spoken(name, " | ".join(map(self._fact, facts)))))
        return "\n".join([_FACTS, *sheets]) + "]" if sheets else ""


def ending_of(lines: Sequence[Line]) -> str:
    script = [spoken(line.speaker, line.text) for line in lines]
    return "\n".join([_BEFORE, *script, _AFTER]) if lines else ""


def _title(record: Record) -> str:
    return record.about and f"{unbracketed(record.about)}."


def _chapter(record: Record) -> str:
    return unbracketed(spoken(record.about, record.text) if record.about else quoted(record.text))
