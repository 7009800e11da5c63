"""The native format: a folder with `character.toml` and, optionally, memories and a portrait."""

import hashlib
import os
from dataclasses import replace
from importlib.resources.abc import Traversable

from emorag.core.cast.assets import AVATAR
from emorag.core.cast.character import id_from_name
from emorag.core.errors import InputError
from emorag.core.importing.formats.cards.dialects import listed
from emorag.core.importing.formats.memory_file import read_memory_file
from emorag.core.importing.formats.profile_text import read_profile
from emorag.core.importing.material import Material
from emorag.core.text.decoding import read_text
from emorag.core.text.language import Text

PROFILE_FILE = "character.toml"
# Notepad adds `.txt` to a name that it does not know.
_MEMORY_FILES = ("memories.jsonl", "memories.json", "memories.jsonl.txt", "memories.ndjson")
_PORTRAIT_FILE = "portrait.png"
_STORY = "folder"


def read_folder(folder: Traversable) -> Material:
    files = {file.name.lower(): file for file in folder.iterdir()}
    if PROFILE_FILE not in files:
        raise InputError(
            '{folder} has no character.toml. Add one with at least name = "…".', folder=folder
        )
    material = Material(
        read_profile(read_text(files.pop(PROFILE_FILE)), PROFILE_FILE),
        suggested_id=id_from_name(folder.name),
        format=Text("a character folder"),
        folder=hashlib.sha256(os.fsencode(str(folder))).hexdigest(),
    )
    if found := next((name for name in _MEMORY_FILES if name in files), None):
        read = read_memory_file(read_text(files.pop(found)), found)
        material.memories = [replace(memory, story=_STORY) for memory in read.memories]
        material.unused += [Text("{part} in {file}", part=each, file=found) for each in read.unused]
        material.replaces_story = _STORY
    if portrait := files.pop(_PORTRAIT_FILE, None):
        material.assets[AVATAR] = portrait.read_bytes()
    if others := sorted(file.name for name, file in files.items() if not name.startswith(".")):
        material.unused.append(Text("{files} in the folder", files=listed(others)))
    return material
