"""What a story's file holds: its settings, lines, memories and records, without vectors of meaning.

It keeps who wrote what and what each reply drew on, so that a player's erasure reaches an imported
copy as it does the first. Its limits are those of what can be stored, so any story can be written.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from emorag.core.cast.macros.variables import MAX_VARIABLES
from emorag.core.chronicle.record import (
    ARC,
    CHAPTER,
    FACT_KINDS,
)
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST
from emorag.core.importing.formats.limits import (
    MAX_LABEL_CHARACTERS,
    MAX_MEMORIES,
    MAX_MEMORY_CHARACTERS,
)

Name = Annotated[str, Field(max_length=MAX_LABEL_CHARACTERS, pattern=r"^[^\x00]*$")]
Words = Annotated[str, Field(max_length=MAX_MEMORY_CHARACTERS, pattern=r"^[^\x00]*$")]
# From the year 1 to the year 9999.
Time = Annotated[float, Field(ge=-62_135_596_800, lt=253_402_300_800)]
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
    author: Name = ""
    words: list[Annotated[str, Field(pattern=r"^[^\s\x00:]+(:[1-3])?$")]] | None = None


class StoryLine(BaseModel):
    id: int
    speaker: Name
    text: Words
    author: Name
    said_at: Time
    turn: Name
    character: Name | None = None
    answers: int | None = None
    persona: Name = ""
    scene: int = Field(default=0, ge=0, le=MAX_MEMORIES)
    """The same for the lines of one scene."""
    in_scene: bool = False
    is_whisper: bool = False
    emotion: _Emotion | None = None
    witnesses: list[Name] = []
    sources: list[FileSource] = []


class StoryMemory(BaseModel):
    id: int
    character: Name
    text: Words = ""
    """It is left out where its `line` has the same, and so is a reply that has a `reply_line`."""
    speaker: Name | None = None
    reply: Words | None = None
    time: Time | None = None
    time_label: Name | None = None
    author: Name | None = None
    line: int | None = None
    reply_line: int | None = None
    sequence: Name | None = None
    """For one without a line: the same for those that follow one another, as in a chat log."""
    source_id: Name | None = None
    digest: Name | None = None
    pinned_for: Name | None = None
    muted: bool = False
    emotion: _Emotion | None = None
    rater: Name | None = None
    aimed_elsewhere: bool = False
    is_whisper: bool = False


class StoryRecord(BaseModel):
    """As `chronicle.record.Record`, with the file's own ids."""

    id: int
    kind: str = Field(pattern=f"^({'|'.join((CHAPTER, ARC, *FACT_KINDS))})$")
    about: Name = ""
    text: Words = ""
    began: Time = 0
    since: Time = 0
    scene: int = Field(default=0, ge=0, le=MAX_MEMORIES)
    person: Name = ""
    persona: Name = ""
    is_past: bool = False
    is_claim: bool = False
    is_over: bool = False
    by_hand: bool = False
    outdated: bool = False
    witnesses: list[Name] = []
    replaces: list[int] = []
    lines: list[int] = []
    memories: list[int] = []
    """What it cites."""
    sources: list[FileSource] = []


class StoryPersona(BaseModel):
    person: Name
    name: Name
    description: Name | None = None
    playing: bool = False


class StoryFile(BaseModel):
    format: Literal["emorag-story"]
    version: int = Field(ge=1)
    name: Name = ""
    cast: list[Name] = Field(min_length=1, max_length=6)
    scene_note: Words | None = None
    scene_note_by: Name | None = None
    zone: Name | None = None
    real_time: bool | None = None
    variables: dict[Words, Words] = Field(default={}, max_length=MAX_VARIABLES)
    """Those of the scene's macros."""
    erasures: dict[Name, int] = {}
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
