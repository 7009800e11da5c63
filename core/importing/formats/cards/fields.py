"""How a card's fields correspond to a profile's, for reading and writing alike."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from emorag.core.cast.lore.book import Json
from emorag.core.cast.lore.entry import key_list
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST
from emorag.core.importing.formats.limits import MAX_MEMORY_CHARACTERS
from emorag.core.importing.material import Marks
from emorag.core.memory.memory import Memory
from emorag.core.text.words import fold

TEXTS = {
    "name": "name",
    "description": "description",
    "personality": "personality",
    "scenario": "scenario",
    "first_mes": "greeting",
    "mes_example": "examples",
    "creator_notes": "notes",
    "system_prompt": "system_prompt",
    "post_history_instructions": "post_history",
    "nickname": "nickname",
}
REQUIRED: Json = {"tags": [], "creator": "", "character_version": "", "group_only_greetings": []}
"""With the values that are written when a card has none, and so need not be stored."""
_ADULT_TAG = re.compile(r"nsfw|nsfl|adults?(?: only| content)?|18 ?\+|\+18|r-?18")
# The years 1 to 9999, which are all that can be shown as a date.
_EARLIEST, _LATEST = -62_135_596_800, 253_402_300_799

_OF_MEMORY = ("text", "speaker", "reply", "time", "time_label", "story", "source_id")
_Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", ""))]


class CanonMemory(BaseModel):
    """Has no field for who wrote a memory, so that no account's id leaves in a card."""

    model_config = ConfigDict(from_attributes=True, coerce_numbers_to_str=True)

    text: _Text = Field(min_length=1, max_length=MAX_MEMORY_CHARACTERS)
    speaker: _Text | None = None
    reply: _Text | None = None
    time: float | None = Field(None, ge=_EARLIEST, le=_LATEST)
    time_label: _Text | None = None
    story: _Text = ""
    source_id: _Text | None = None
    pinned: bool = False
    feeling: dict[str, Annotated[float, Field(ge=LOWEST, le=HIGHEST)]] = {}
    """Only one that a person set. Any other is rated again."""
    corrects: str | None = Field(None, pattern=r"^[0-9a-f]{33,40}$")

    @classmethod
    def of(cls, memory: Memory, marks: Marks) -> "CanonMemory":
        return cls.model_construct(
            **{field: getattr(memory, field) for field in _OF_MEMORY},
            pinned=marks.pinned,
            feeling=dict(zip(EMOTIONS, marks.emotion, strict=False)),
            corrects=marks.corrects,
        )

    @property
    def memory(self) -> Memory:
        return Memory(**{field: getattr(self, field) for field in _OF_MEMORY})

    @property
    def marks(self) -> Marks:
        scores = tuple(self.feeling.get(name, LOWEST) for name in EMOTIONS)
        return Marks(self.pinned, scores if self.feeling else (), self.corrects)


class OwnData(BaseModel):
    """`extensions.emorag`. What a later version adds is kept."""

    model_config = ConfigDict(extra="allow")

    aliases: list[str] = []
    language: str = ""
    adult: bool | None = None
    narrator: bool = False
    open: bool = False
    memories: list[CanonMemory] = []
    files: dict[str, int | str] = {}


def tagged_adult(tags: Any) -> bool:
    return any(_ADULT_TAG.fullmatch(fold(tag).strip("#.")) for tag in key_list(tags))


def spelling(field: str) -> str:
    """The same for `first_mes`, `firstMes` and `First Mes`."""
    return re.sub(r"[\s_-]", "", field).lower()


def spellings(names: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The standard name, by the spelling of each name that stands for it."""
    return {spelling(each): name for name, others in names.items() for each in (name, *others)}
