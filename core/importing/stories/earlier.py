"""Converts story files of versions 1 and 2, which have notes and summaries in place of records."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from pydantic import BaseModel

from emorag.core.chronicle.record import (
    ARC,
    CHAPTER,
    PLAYER,
    THREAD,
)
from emorag.core.errors import InputError
from emorag.core.importing.stories.contents import (
    FileSource,
    Name,
    StoryFile,
    StoryLine,
    StoryPersona,
    StoryRecord,
    Time,
    Words,
)
from emorag.core.text.decoding import validated

_LINES_HELD = 100
_ID = attrgetter("id")
# A real story has a few for each line.
_MOST_LINKS = 2_000_000


class StoryNote(BaseModel):
    id: int
    character: Name
    subject: int = 0
    person: Name
    persona: Name = ""
    topic: Name
    text: Name
    since: Time
    cites: list[int] = []
    sources: list[FileSource] = []


class StorySummary(BaseModel):
    id: int
    character: Name
    through_line: int
    text: Words
    in_scene: bool = False
    outdated: bool = False
    sources: list[FileSource] = []


class Earlier(BaseModel):
    notes: list[StoryNote] = []
    summaries: list[StorySummary] = []


def convert(file: StoryFile, record: dict[str, Any], name: str) -> None:
    """`record` is the JSON that the file was read from."""
    earlier = validated(Earlier, record, name)
    if file.version == 1:
        _convert_sources(file, earlier, record)
        # It names whom each player was playing only in their lines.
        last = {line.author: line.persona for line in file.lines if not line.character}
        file.personas = [StoryPersona(person=p, name=n, playing=True) for p, n in last.items() if n]
    for line in file.lines:
        line.scene = int(line.in_scene)
    links = 0
    for each in chain(_facts(file, earlier.notes), _chapters(file, earlier.summaries)):
        file.records.append(each)
        if (links := links + len(each.replaces) + len(each.lines)) > _MOST_LINKS:
            raise InputError("{file} is damaged: its notes or summaries overlap.", file=name)
    readers: list[StoryLine | StoryRecord] = [*file.lines, *file.records]
    for source in (source for reader in readers for source in reader.sources):
        if source.kind in ("note", "summary"):
            source.id = source.id if source.kind == "note" else _id_of_summary(source.id)
            source.kind = "record"


def _id_of_summary(number: int) -> int:
    """Notes keep theirs."""
    return -1 - abs(number)


def _facts(file: StoryFile, notes: Sequence[StoryNote]) -> Iterator[StoryRecord]:
    names = {e.author: e.speaker for e in file.lines if not (e.character or e.persona)}
    versions: defaultdict[int, list[int]] = defaultdict(list)
    for note in sorted(notes, key=lambda note: (note.since, note.id)):
        before = versions[note.subject or note.id]
        yield StoryRecord(
            **note.model_dump(include={"id", "text", "since", "person", "persona", "sources"}),
            kind=THREAD if note.topic in ("promise", "thread") else PLAYER,
            about=note.persona or names.get(note.person, ""),
            began=note.since,
            by_hand=bool(note.text and not note.cites),
            # It had lost its words, and was waiting to be worked out again.
            outdated=not note.text,
            witnesses=[note.character],
            replaces=before,
            lines=note.cites,
        )
        before.append(note.id)


def _chapters(file: StoryFile, summaries: Sequence[StorySummary]) -> Iterator[StoryRecord]:
    """A scene's latest summary becomes its chapter.

    Earlier versions become outdated arcs, which a job removes once it has kept what an erasure
    must be able to follow through them.
    """
    seen: defaultdict[tuple[str, bool], list[StoryLine]] = defaultdict(list)
    for line in sorted(file.lines, key=_ID):
        for character in set(line.witnesses):
            seen[character, line.in_scene].append(line)
    in_order = sorted(summaries, key=lambda each: (each.through_line, each.id))
    latest = {each.character: each.id for each in in_order if each.in_scene}
    followed = {e.id for each in summaries for e in each.sources if e.kind == "summary"}
    firsts: dict[int, int] = {}
    for each in in_order:
        # The file does not say where a scene that has ended began, but its summaries' sources do.
        starts = [firsts[e.id] for e in each.sources if e.kind == "summary" and e.id in firsts]
        starts += (e.first for e in each.sources if e.kind == "scene")
        firsts[each.id] = 0 if each.in_scene else min(starts, default=0)
        stands = latest[each.character] == each.id if each.in_scene else each.id not in followed
        said = seen[each.character, each.in_scene] if stands else []
        start = bisect_left(said, firsts[each.id], key=_ID)
        covered = said[start : bisect_right(said, each.through_line, key=_ID)]
        yield StoryRecord(
            id=_id_of_summary(each.id),
            kind=CHAPTER if covered else ARC,
            text=each.text,
            began=covered[0].said_at if covered else 0,
            since=covered[-1].said_at if covered else 0,
            scene=int(each.in_scene),
            outdated=each.outdated or not covered,
            witnesses=[each.character],
            lines=[line.id for line in covered],
            sources=each.sources,
        )


def _convert_sources(file: StoryFile, earlier: Earlier, record: dict[str, Any]) -> None:
    """Version 1 names the texts that words were traced to, and not all that a prompt held."""
    readers: list[StoryLine | StoryNote] = [*file.lines, *earlier.notes]
    for reader, raw in zip(
        readers, [*record.get("lines", ()), *record.get("notes", ())], strict=True
    ):
        for source, old in zip(reader.sources, raw.get("sources", ()), strict=True):
            if kind := next((k for k in ("line", "memory") if isinstance(old.get(k), int)), None):
                source.kind, source.id = kind, old[kind]
            if old.get("cited") and isinstance(reader, StoryNote):
                reader.cites.append(source.id)
    for at, line in enumerate(file.lines):
        first = file.lines[max(0, at - _LINES_HELD)].id
        line.sources.append(FileSource(kind="scene", id=line.id - 1, first=first))
