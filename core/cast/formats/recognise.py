"""Picks the reader for a path."""

from pathlib import Path

from emorag.core.cast.character import id_from_name
from emorag.core.cast.formats.decoding import decode, read_bytes
from emorag.core.cast.formats.folder import PROFILE_FILE, read_folder
from emorag.core.cast.formats.memory_file import read_memories
from emorag.core.cast.material import Material
from emorag.core.errors import InputError


def read_path(path: Path, speaker: str | None = None) -> Material:
    if path.is_dir():
        return read_folder(path.resolve())
    if path.name.lower() == PROFILE_FILE and path.is_file():
        return read_folder(path.resolve().parent)
    return read_upload(read_bytes(path), path.name, speaker)


def read_upload(data: bytes, name: str, speaker: str | None = None) -> Material:
    memories = read_memories(decode(data, name), name)
    if not memories:
        raise InputError(f"{name} is empty.")
    return Material(memories=memories, suggested_id=id_from_name(Path(name).stem))
