"""Writes a character as a card."""

from collections.abc import Mapping, Sequence

from emorag.core.cast.character import Profile
from emorag.core.memory.memory import Memory


def write_card(
    profile: Profile, assets: Mapping[str, bytes], canon: Sequence[Memory], suffix: str
) -> tuple[bytes, list[str]]:
    raise NotImplementedError


def avatar_png(profile: Profile, assets: Mapping[str, bytes], size: int = 256) -> bytes | None:
    return None
