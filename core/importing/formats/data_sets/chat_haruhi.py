"""ChatHaruhi role folders: `system_prompt.txt`, and one scene a file in `texts/`."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from emorag.core.cast.character import Profile, id_from_name
from emorag.core.errors import InputError
from emorag.core.importing.formats.dialogue import (
    Scene,
    exchanges,
    labelled_lines,
    memories_of,
    without_repeats,
)
from emorag.core.importing.formats.limits import files_in
from emorag.core.importing.formats.speakers import choose, mentions
from emorag.core.importing.material import Material
from emorag.core.text.decoding import read_text
from emorag.core.text.language import Text
from emorag.core.text.words import fold, tidy_name

PROMPT_FILE = "system_prompt.txt"
_FORMAT = Text("a ChatHaruhi role folder")
_NARRATORS = {"旁白", "scene", "narrator"}
# Some roles were scraped from a wiki, with its emphasis and links.
_WIKI_MARKUP = re.compile(r"'{2,}|\[\[(?:[^\[\]|\n]*\|)?|\]\]")
_QUOTED = re.compile(r"^([(（][^「]*)?「(.*)」(?=\s*(?:[(（]|$))")


def read_role_folder(folder: Path, speaker: str | None) -> Material:
    texts = folder / "texts"
    if not texts.is_dir():
        raise InputError(
            "{folder} has system_prompt.txt but no texts folder with the role's scenes.",
            folder=folder,
        )
    prompt = read_text(folder / PROMPT_FILE)
    scenes = [_scene(file) for file in files_in(texts) if file.suffix.lower() == ".txt"]
    speakers = [line.speaker for scene in scenes for line in scene if line.speaker]
    if not speakers:
        raise InputError(
            "{folder} has no .txt files with lines such as Speaker:「text」.", folder=texts
        )
    role = _role(speakers, folder.name, prompt)
    by_folder = not speaker or fold(speaker) == fold(folder.name)
    character = role if by_folder else choose(speaker, speakers, folder.name)
    # A scene in which the character is silent is there for what it says about them.
    memories = without_repeats(
        list(exchanges(scene, character)) or [m for m in scene if mentions(m.text, [character])]
        for scene in scenes
    )
    if character != role:
        material = memories_of(character, memories, _FORMAT)
        material.warnings.append(
            Text("system_prompt.txt describes {character}, so it was left out.", character=role)
        )
        return material
    aliases = () if fold(folder.name) == fold(role) else (folder.name,)
    profile = Profile(name=tidy_name(role), aliases=aliases, description=prompt)
    return Material(profile, memories, id_from_name(folder.name), format=_FORMAT)


def _scene(file: Path) -> Scene:
    return [
        replace(
            line,
            text=said,
            speaker=None if fold(line.speaker or "") in _NARRATORS else line.speaker,
        )
        for line in labelled_lines(_WIKI_MARKUP.sub("", read_text(file)))
        if (said := _QUOTED.sub(r"\1\2", line.text).strip())
    ]


def _role(speakers: list[str], folder: str, prompt: str) -> str:
    """Whoever the folder or else the prompt is named for, and speaks most."""
    frequent = [name for name, _ in Counter(speakers).most_common(20)]
    sources = (folder, prompt.strip().partition("\n")[0], prompt)
    named = (name for source in sources for name in frequent if mentions(source, [name]))
    return next(named, frequent[0])
