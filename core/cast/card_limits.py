"""What a card may ask of the machine. Each is checked before the work that it bounds."""

from collections.abc import Mapping
from typing import Any

from emorag.core.errors import InputError

MAX_CARD_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 128 * 2**20
MAX_TEXT_BYTES = 32 * 2**20
"""For a CHARX's card.json, and for a PNG's compressed text chunks together."""
SPARE_ASSET_BYTES, ASSET_GROWTH = 4 * 2**20, 3
MAX_FILES = 2000
MAX_SPRITES = 500
MAX_PACK_PIXELS = 500_000_000
MAX_CHUNKS = 100_000
MAX_NESTING = 64


def check_card_size(size: int, name: str) -> None:
    if size > MAX_CARD_BYTES:
        raise InputError(
            f"{name} is over {MAX_CARD_BYTES >> 20} MiB, the limit for a card or lorebook."
        )


def check_assets(files: Mapping[str, bytes], size: int, name: str) -> None:
    """Pictures and sound hardly compress, and a small file must not fill the database."""
    if sum(map(len, files.values())) > SPARE_ASSET_BYTES + ASSET_GROWTH * size:
        raise InputError(
            f"{name}: its assets unpack to over {SPARE_ASSET_BYTES >> 20} MiB more than "
            f"{ASSET_GROWTH} times its own size. Remove some, or save it without compression."
        )


def check_nesting(value: Any, name: str) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise InputError(f"{name} is nested more than {MAX_NESTING} levels deep.")


def check_files(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(f"{name} holds over {MAX_FILES:,} files. Remove some.")


def check_sprites(count: int, name: str) -> None:
    if count > MAX_SPRITES:
        raise InputError(f"{name} has over {MAX_SPRITES} sprites. Remove some.")
