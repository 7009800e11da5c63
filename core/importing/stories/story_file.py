"""A story as a file: its settings, lines, memories and records, without vectors of meaning.

It keeps who wrote what and what each reply drew on, so that a player's erasure reaches an imported
copy as it does the first. Its limits are those of what can be stored, so any story can be written.
"""

import bz2
import io
from collections import defaultdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from emorag.core.cast.macros.variables import MAX_VARIABLES
from emorag.core.chronicle.record import (
    ARC,
    CHAPTER,
    FACT_KINDS,
    PLAYER,
    THREAD,
)
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST
from emorag.core.errors import InputError
from emorag.core.importing.formats.limits import (
    MAX_LABEL_CHARACTERS,
    MAX_MEMORIES,
    MAX_MEMORY_CHARACTERS,
)
from emorag.core.text.decoding import decode, parse_json, validated

FORMAT, VERSION = "emorag-story", 3
MAX_SENT_BYTES = 10 * 2**20
"""The most that Discord takes, so that a file can go to either platform."""
MAX_UNPACKED_BYTES = 64 * 2**20
_MAX_VALUES = 8_000_000
_PACKED = b"BZh"
_LINES_HELD = 100

_Name = Annotated[str, Field(max_length=MAX_LABEL_CHARACTERS, pattern=r"^[^\x00]*$")]
_Text = Annotated[str, Field(max_length=MAX_MEMORY_CHARACTERS, pattern=r"^[^\x00]*$")]
# From the year 1 to the year 9999.
_Time = Annotated[float, Field(ge=-62_135_596_800, lt=253_402_300_800)]
_Score = Annotated[float, Field(ge=LOWEST, le=HIGHEST)]
_Emotion = Annotated[list[_Score], Field(min_length=len(EMOTIONS), max_length=len(EMOTIONS))]


class FileSource(BaseModel):
    """As `storage.sources.Source`, with the file's own ids."""

    kind: str = Field(
        default="written", pattern="^(line|turn|scene|memory|note|summary|records?|written)$"
    )
    id: int = 0
    first: int = 0
    ids: list[int] = []
    author: _Name = ""
    words: list[Annotated[str, Field(pattern=r"^[^\s\x00:]+(:[1-3])?$")]] | None = None


class StoryLine(BaseModel):
    id: int
    speaker: _Name
    text: _Text
    author: _Name
    said_at: _Time
    turn: _Name
    character: _Name | None = None
    answers: int | None = None
    persona: _Name = ""
    scene: int = Field(default=0, ge=0, le=MAX_MEMORIES)
    """The same for the lines of one scene."""
    in_scene: bool = False
    emotion: _Emotion | None = None
    witnesses: list[_Name] = []
    sources: list[FileSource] = []


class StoryMemory(BaseModel):
    id: int
    character: _Name
    text: _Text = ""
    """It is left out where its `line` has the same, and so is a reply that has a `reply_line`."""
    speaker: _Name | None = None
    reply: _Text | None = None
    time: _Time | None = None
    time_label: _Name | None = None
    author: _Name | None = None
    line: int | None = None
    reply_line: int | None = None
    sequence: _Name | None = None
    """For one without a line: the same for those that follow one another, as in a chat log."""
    source_id: _Name | None = None
    digest: _Name | None = None
    pinned_for: _Name | None = None
    muted: bool = False
    emotion: _Emotion | None = None
    rater: _Name | None = None
    aimed_elsewhere: bool = False


class StoryRecord(BaseModel):
    """As `chronicle.record.Record`, with the file's own ids."""

    id: int
    kind: str = Field(pattern=f"^({'|'.join((CHAPTER, ARC, *FACT_KINDS))})$")
    about: _Name = ""
    text: _Text = ""
    began: _Time = 0
    since: _Time = 0
    scene: int = Field(default=0, ge=0, le=MAX_MEMORIES)
    person: _Name = ""
    persona: _Name = ""
    is_claim: bool = False
    is_over: bool = False
    by_hand: bool = False
    outdated: bool = False
    witnesses: list[_Name] = []
    replaces: list[int] = []
    lines: list[int] = []
    memories: list[int] = []
    """What it cites."""
    sources: list[FileSource] = []


class StoryNote(BaseModel):
    """Versions 1 and 2 have notes and summaries in place of records."""

    id: int
    character: _Name
    subject: int = 0
    person: _Name
    persona: _Name = ""
    topic: _Name
    text: _Name
    since: _Time
    cites: list[int] = []
    sources: list[FileSource] = []


class StorySummary(BaseModel):
    id: int
    character: _Name
    through_line: int
    text: _Text
    in_scene: bool = False
    outdated: bool = False
    sources: list[FileSource] = []


class Earlier(BaseModel):
    notes: list[StoryNote] = []
    summaries: list[StorySummary] = []


class StoryPersona(BaseModel):
    person: _Name
    name: _Name
    description: _Name | None = None
    playing: bool = False


class StoryFile(BaseModel):
    format: Literal["emorag-story"]
    version: int
    name: _Name = ""
    cast: list[_Name] = Field(min_length=1, max_length=6)
    scene_note: _Text | None = None
    scene_note_by: _Name | None = None
    zone: _Name | None = None
    real_time: bool | None = None
    variables: dict[_Text, _Text] = Field(default={}, max_length=MAX_VARIABLES)
    """Those of the scene's macros."""
    erasures: dict[_Name, int] = {}
    """How often each player had erased their data when the file was written."""
    personas: list[StoryPersona] = []
    lines: list[StoryLine] = []
    memories: list[StoryMemory] = []
    records: list[StoryRecord] = []

    @property
    def people(self) -> set[str]:
        authors = (*(e.author for e in self.lines), *(e.author for e in self.memories))
        about = (*(e.person for e in self.records if e.person), *(e.person for e in self.personas))
        return {*filter(None, (*authors, self.scene_note_by)), *about}

    @property
    def longest_list(self) -> int:
        return max(len(self.lines), len(self.memories), len(self.records), len(self.personas))

    def texts(self) -> list[str]:
        """All that can reach a prompt or a chat, repeats included."""
        found: list[str | None] = [self.name, self.scene_note, *self.variables.values()]
        found += (text for e in self.lines for text in (e.speaker, e.persona, e.text))
        found += (t for e in self.memories for t in (e.speaker, e.time_label, e.text, e.reply))
        found += (text for e in self.records for text in (e.persona, e.about, e.text))
        found += (text for e in self.personas for text in (e.name, e.description))
        return list(filter(None, found))


def write_story(file: StoryFile) -> tuple[bytes, str]:
    """Returns the file and its name's ending. It is packed only if it is too large to send."""
    said = {line.id: line.text for line in file.lines}
    replies = {(e.answers, e.character, e.text): e.id for e in file.lines if e.character}
    short = []
    for each in file.memories:
        reply_line = replies.get((each.line, each.character, each.reply or ""))
        left_out = {
            "text": "" if said.get(each.line or 0) == each.text else each.text,
            "reply": None if reply_line else each.reply,
            "reply_line": reply_line,
        }
        short.append(each.model_copy(update=left_out))
    data = (
        file.model_copy(update={"memories": short}).model_dump_json(exclude_defaults=True).encode()
    )
    readable = len(data) <= MAX_UNPACKED_BYTES and sum(map(data.count, b",[{")) <= _MAX_VALUES
    if readable and file.longest_list <= MAX_MEMORIES:
        if len(data) <= MAX_SENT_BYTES:
            return data, ".json"
        if len(packed := bz2.compress(data)) <= MAX_SENT_BYTES:
            return packed, ".json.bz2"
    raise InputError(
        "That story is too long to send: a file can be {most} MiB, or "
        "{unpacked} MiB before it is packed. The bot's owner can make a backup.",
        most=MAX_SENT_BYTES >> 20,
        unpacked=MAX_UNPACKED_BYTES >> 20,
    )


def read_story(data: bytes, name: str) -> StoryFile:
    record = parse_json(decode(_unpacked(data, name), name), name, _MAX_VALUES)
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(
            "{file} is not from /story export. Cards and chat logs go to /import.", file=name
        )
    if record.get("version") not in range(1, VERSION + 1):
        raise InputError(
            "{file} is from a newer release. Ask the bot's owner to upgrade.", file=name
        )
    if any(isinstance(part, list) and len(part) > MAX_MEMORIES for part in record.values()):
        raise InputError(
            "{file} has over {most:,} lines, memories or notes.", file=name, most=MAX_MEMORIES
        )
    file = validated(StoryFile, record, name)
    said: dict[int | None, str] = {line.id: line.text for line in file.lines}
    if len(said) < len(file.lines) or len({e.id for e in file.memories}) < len(file.memories):
        raise InputError(
            "{file} is damaged: two of its lines or memories have the same id.", file=name
        )
    for each in file.memories:
        each.text = each.text or said.get(each.line, "")
        each.reply = each.reply or said.get(each.reply_line)
        if not (each.text or each.reply):
            raise InputError("{file} is damaged: memory {id} has no text.", file=name, id=each.id)
    if len({each.id for each in file.records}) < len(file.records):
        raise InputError("{file} is damaged: two of its records have the same id.", file=name)
    earlier = validated(Earlier, record, name)
    if file.version == 1:
        _convert_sources(file, earlier, record)
        # It names whom each player was playing only in their lines.
        last = {line.author: line.persona for line in file.lines if not line.character}
        file.personas = [StoryPersona(person=p, name=n, playing=True) for p, n in last.items() if n]
    if file.version < 3:
        _convert_records(file, earlier)
    return file


def _convert_records(file: StoryFile, earlier: Earlier) -> None:
    """Notes become facts, and a scene's latest summary its chapter. Summaries get negative ids."""
    names = {(line.author, line.persona): line.speaker for line in file.lines if not line.character}
    versions: defaultdict[int, list[int]] = defaultdict(list)
    for line in file.lines:
        line.scene = int(line.in_scene)
    for note in sorted(earlier.notes, key=lambda note: (note.since, note.id)):
        file.records.append(
            StoryRecord(
                **note.model_dump(include={"id", "text", "since", "person", "persona", "sources"}),
                kind=THREAD if note.topic in ("promise", "thread") else PLAYER,
                about=names.get((note.person, note.persona), note.persona),
                began=note.since,
                by_hand=not note.cites,
                witnesses=[note.character],
                replaces=list(versions[note.subject or note.id]),
                lines=note.cites,
            )
        )
        versions[note.subject or note.id].append(note.id)
    by_id = {each.id: each for each in earlier.summaries}
    followed = {e.id for summary in by_id.values() for e in summary.sources if e.kind == "summary"}
    firsts: dict[int, int] = {}
    for each in sorted(by_id.values(), key=lambda each: each.id):
        starts = (
            firsts.get(e.id, e.first or each.through_line)
            for e in each.sources
            if e.kind == "summary"
        )
        firsts[each.id] = min(
            [*starts, *(e.first for e in each.sources if e.kind == "scene")], default=0
        )
        covered = (
            []
            if each.id in followed
            else [
                line
                for line in file.lines
                if firsts[each.id] <= line.id <= each.through_line
                and line.in_scene == each.in_scene
                and each.character in line.witnesses
            ]
        )
        file.records.append(
            StoryRecord(
                id=-1 - abs(each.id),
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
        )
    readers: list[StoryLine | StoryRecord] = [*file.lines, *file.records]
    for source in (source for reader in readers for source in reader.sources):
        if source.kind in ("note", "summary"):
            source.id = source.id if source.kind == "note" else -1 - abs(source.id)
            source.kind = "record"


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


def _unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(_PACKED):
        return data
    try:
        with bz2.open(io.BytesIO(data)) as stream:
            data = stream.read(MAX_UNPACKED_BYTES + 1)
    except (OSError, EOFError) as error:
        raise InputError(
            "{file} is damaged or cut short. Export the story again.", file=name
        ) from error
    if len(data) > MAX_UNPACKED_BYTES:
        raise InputError(
            "{file} unpacks to over {most} MiB.", file=name, most=MAX_UNPACKED_BYTES >> 20
        )
    return data
