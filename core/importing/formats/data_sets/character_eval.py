"""CharacterEval: `character_profiles.json` and the dialogues in `test_data.jsonl`."""

import re
from typing import Any

from pydantic import BaseModel

from emorag.core.cast.character import Profile, id_from_name
from emorag.core.errors import InputError
from emorag.core.importing.formats.dialogue import (
    exchanges,
    labelled_lines,
    memories_of,
    without_repeats,
)
from emorag.core.importing.formats.speakers import choose
from emorag.core.importing.material import Material
from emorag.core.text.decoding import Records, keys_of, validated
from emorag.core.text.language import Count, Text
from emorag.core.text.words import tidy_name

PROFILES_FILE = "character_profiles.json"
DIALOGUES_FILE = "test_data.jsonl"
_NAME = "姓名"
_ALIASES = ("昵称", "别名", "绰号", "外号", "俗名", "法号")
_PERSONALITY = ("性格", "人物性格", "性格特点")
_EXAMPLES = ("经典台词", "台词", "名言", "口头禅")


class _Dialogue(BaseModel):
    role: str
    context: str


def is_dialogue(keys: set[str]) -> bool:
    return "role" in keys and bool(keys & {"context", "novel_name"}) and "text" not in keys


def read_dialogues(records: Records, name: str, speaker: str | None) -> Material:
    dialogues = [validated(_Dialogue, record, where) for where, record in records]
    role = choose(speaker, (dialogue.role.strip() for dialogue in dialogues), name)
    contexts = [dialogue.context for dialogue in dialogues if dialogue.role.strip() == role]
    # Many are the beginning of another. With the longest first, a scene stays in one story.
    contexts.sort(key=len, reverse=True)
    memories = without_repeats(exchanges(labelled_lines(text), role) for text in contexts)
    if not memories:
        raise InputError(
            "{file} has no `context` with a line by {character}.",
            file=name,
            character=tidy_name(role),
        )
    material = memories_of(role, memories, Text("CharacterEval dialogues"))
    if others := len(dialogues) - len(contexts):
        material.unused.append(
            Count("{count} dialogue of other roles", "{count} dialogues of other roles", others)
        )
    return material


def read_profiles(profiles: Any, name: str, speaker: str | None) -> Material | None:
    if not isinstance(profiles, dict) or not any(_NAME in keys_of(v) for v in profiles.values()):
        return None
    role = choose(speaker, profiles, name)
    if not isinstance(profiles[role], dict):
        raise InputError(
            "{file}: the profile of {character} must be a JSON object.",
            file=name,
            character=tidy_name(role),
        )
    facts = {key: text for key, value in profiles[role].items() if (text := _flat(value))}
    # Brackets say who uses a nickname.
    nicknames = re.sub(r"[(（][^()（）]*[)）]", "", "、".join(facts.get(k, "") for k in _ALIASES))
    aliases = dict.fromkeys(alias.strip() for alias in re.split("[、，,；;/]", nicknames))
    elsewhere = (_NAME, *_PERSONALITY, *_EXAMPLES)
    profile = Profile(
        name=tidy_name(role),
        aliases=tuple(alias for alias in aliases if len(alias) > 1 and alias != role),
        description="\n".join(f"{k}：{text}" for k, text in facts.items() if k not in elsewhere),
        personality="\n".join(facts[key] for key in _PERSONALITY if key in facts),
        examples="\n".join(f"{role}：{facts[key]}" for key in _EXAMPLES if key in facts),
    )
    material = Material(profile, [], id_from_name(role), format=Text("CharacterEval profiles"))
    if others := len(profiles) - 1:
        material.unused.append(Count("{count} other profile", "{count} other profiles", others))
    return material


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "，".join(f"{key}：{_flat(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "；".join(map(_flat, value))
    return "" if value is None else str(value).replace("\0", "").strip()
