"""Character-LLM: encyclopaedia profiles, interviews and training scenes."""

from collections import Counter

import regex
from pydantic import BaseModel

from emorag.core.cast.character import Profile, id_from_name
from emorag.core.importing.formats.dialogue import exchanges, memories_of, without_repeats
from emorag.core.importing.formats.prose import read_prose
from emorag.core.importing.formats.speakers import choose, mentions, name_parts
from emorag.core.importing.material import Material
from emorag.core.memory.memory import Memory
from emorag.core.text.decoding import Records, validated
from emorag.core.text.language import Text
from emorag.core.text.words import tidy_name

_OPENING = regex.compile(r"\s*+# +([^\n]{1,64})\n\s*+((?:[^\n]++\n?)++)")
_BRACKETS = regex.compile(r"\((?:[^()]++|(?R))*+\)")
# A story has a title too, but does not open by defining it.
_DEFINITION = regex.compile(
    r"((?:\p{Lu}[\w.'’-]*+,?\s++|(?:van|von|de|da|of|the)\s++){1,8})(?:is|was)\s+(?:an?|the|one)\s"
)


class _Line(BaseModel):
    role: str
    content: str
    action: str | None = None

    @property
    def text(self) -> str:
        return self.content.replace("\0", "").strip()

    @property
    def is_thought(self) -> bool:
        return "think" in (self.action or "").lower()


class _Turn(BaseModel):
    turn_role: str
    turn_content: list[_Line]


class _Interview(BaseModel):
    character: str
    content: list[_Turn]


class _TrainingScene(BaseModel):
    background: str = ""
    dialogue: list[_Line]


def is_interview(keys: set[str]) -> bool:
    return {"character", "content"} <= keys and "text" not in keys


def is_training_scene(keys: set[str]) -> bool:
    return "dialogue" in keys and "text" not in keys


def read_biography(text: str, name: str, speaker: str | None) -> Material | None:
    """None unless it is `# Name` over an article on that person, who is `speaker` if given."""
    opening = _OPENING.match(text)
    definition = opening and _DEFINITION.match(_BRACKETS.sub("", opening[2][:1000]))
    if not opening or not definition:
        return None
    title = tidy_name(opening[1])
    parts = name_parts(title)
    if not mentions(definition[1], parts) or (speaker and not mentions(speaker, parts)):
        return None
    profile = Profile(
        name=title, aliases=tuple(parts[1:]), description=" ".join(opening[2].split())
    )
    memories = read_prose(text[opening.end() :], name, None).memories
    return Material(
        profile, memories, id_from_name(title), format=Text("an article about one person")
    )


def read_interviews(records: Records, name: str, speaker: str | None) -> Material:
    interviews = [validated(_Interview, record, where) for where, record in records]
    character = choose(speaker, (tidy_name(one.character) for one in interviews), name)
    scenes = (
        [
            line.model_copy(update={"role": character}) if turn.turn_role == "character" else line
            for turn in interview.content
            for line in turn.turn_content
        ]
        for interview in interviews
        if tidy_name(interview.character) == character
    )
    memories = without_repeats(_remembered(scene, character) for scene in scenes)
    return memories_of(character, memories, Text("Character-LLM interviews"))


def read_training(records: Records, name: str, speaker: str | None) -> Material:
    scenes = [validated(_TrainingScene, record, where) for where, record in records]
    lines = [line for scene in scenes for line in scene.dialogue]
    # Only the protagonist's thoughts are written down.
    leads = Counter(line.role for line in [one for one in lines if one.is_thought] or lines)
    lead = max(leads, key=leads.__getitem__, default=None)
    character = choose(
        speaker or (lead and tidy_name(lead)), (tidy_name(line.role) for line in lines), name
    )
    memories = without_repeats(
        [Memory(background), *own] if (background := scene.background.strip()) else own
        for scene in scenes
        if (own := _remembered(scene.dialogue, character))
    )
    return memories_of(character, memories, Text("Character-LLM training scenes"))


def _remembered(lines: list[_Line], character: str) -> list[Memory]:
    """A thought answers nobody, so it stands alone."""
    said = [
        (line.is_thought, Memory(line.text, tidy_name(line.role))) for line in lines if line.text
    ]
    thoughts = [line for is_thought, line in said if is_thought and line.speaker == character]
    return [*thoughts, *exchanges([line for is_thought, line in said if not is_thought], character)]
