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
            "{file} is over {most} MiB, the limit for a card or lorebook.",
            file=name,
            most=MAX_CARD_BYTES >> 20,
        )


def check_assets(files: Mapping[str, bytes], size: int, name: str) -> None:
    """Pictures and sound hardly compress, and a small file must not fill the database."""
    if sum(map(len, files.values())) > SPARE_ASSET_BYTES + ASSET_GROWTH * size:
        raise InputError(
            "{file}: its assets unpack to over {most} MiB more than "
            "{times} times its own size. Remove some, or save it without compression.",
            file=name,
            most=SPARE_ASSET_BYTES >> 20,
            times=ASSET_GROWTH,
        )


def check_nesting(value: Any, name: str) -> None:
    level, depth = [value], 0
    while level:
        check_depth(depth := depth + 1, name)
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]


def check_depth(depth: int, name: str) -> None:
    if depth > MAX_NESTING:
        raise InputError(
            "{file} is nested more than {most} levels deep.", file=name, most=MAX_NESTING
        )


def check_files(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(
            "{file} holds over {most:,} files. Remove some.", file=name, most=MAX_FILES
        )


def check_sprites(count: int, name: str) -> None:
    if count > MAX_SPRITES:
        raise InputError(
            "{file} has over {most} sprites. Remove some.", file=name, most=MAX_SPRITES
        )
