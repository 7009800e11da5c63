"""A story as a file: its settings, lines, memories and notes, without vectors of meaning.

It keeps who wrote what and what each reply drew on, so that a player's erasure reaches an imported
copy as it does the first. Its limits are those of what can be stored, so any story can be written.
"""

import bz2
import io
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from emorag.core.cast.macros.variables import MAX_VARIABLES
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST
from emorag.core.errors import InputError
from emorag.core.importing.formats.limits import (
    MAX_LABEL_CHARACTERS,
    MAX_MEMORIES,
    MAX_MEMORY_CHARACTERS,
)
from emorag.core.text.decoding import decode, parse_json, validated

FORMAT, VERSION = "emorag-story", 2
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

    kind: str = Field(default="written", pattern="^(line|turn|scene|memory|note|summary|written)$")
    id: int = 0
    first: int = 0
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


class StoryNote(BaseModel):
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
    noted: dict[_Name, int] = {}
    """The last line that each character has taken notes from. Without one, it has read them all."""
    personas: list[StoryPersona] = []
    lines: list[StoryLine] = []
    memories: list[StoryMemory] = []
    notes: list[StoryNote] = []
    summaries: list[StorySummary] = []

    @property
    def people(self) -> set[str]:
        authors = (*(e.author for e in self.lines), *(e.author for e in self.memories))
        about = (*(e.person for e in self.notes), *(e.person for e in self.personas))
        return {*filter(None, (*authors, self.scene_note_by)), *about}

    @property
    def records(self) -> int:
        return max(len(self.lines), len(self.memories), len(self.notes), len(self.personas))

    def texts(self) -> list[str]:
        """All that can reach a prompt or a chat, repeats included."""
        found: list[str | None] = [self.name, self.scene_note, *self.variables.values()]
        found += (text for e in self.lines for text in (e.speaker, e.persona, e.text))
        found += (t for e in self.memories for t in (e.speaker, e.time_label, e.text, e.reply))
        found += (text for e in self.notes for text in (e.persona, e.text))
        found += (e.text for e in self.summaries)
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
    if readable and file.records <= MAX_MEMORIES:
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
    if file.version == 1:
        _convert_sources(file, record)
        # It names whom each player was playing only in their lines.
        last = {line.author: line.persona for line in file.lines if not line.character}
        file.personas = [StoryPersona(person=p, name=n, playing=True) for p, n in last.items() if n]
    return file


def _convert_sources(file: StoryFile, record: dict[str, Any]) -> None:
    """Version 1 names the texts that words were traced to, and not all that a prompt held."""
    readers: list[StoryLine | StoryNote] = [*file.lines, *file.notes]
    for reader, raw in zip(
        readers, [*record.get("lines", ()), *record.get("notes", ())], strict=True
    ):
        for source, old in zip(reader.sources, raw.get("sources", ()), strict=True):
            if kind := next((k for k in ("line", "memory") if isinstance(old.get(k), int)), None):
                source.kind, source.id = kind, old[kind]
            if old.get("cited") and isinstance(reader, StoryNote):
                reader.cites.append(source.id)
    for at, line in enumerate(file.lines):
        earlier = file.lines[max(0, at - _LINES_HELD)].id
        line.sources.append(FileSource(kind="scene", id=line.id - 1, first=earlier))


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
