"""Finds a character's sprites, and draws them at the size that a front end wants."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from cachetools import LRUCache

from emorag.core.cast import sprites
from emorag.core.cast.byte_cache import ByteCache
from emorag.core.cast.character import Character
from emorag.core.cast.lore.book import Json, mapping, objects
from emorag.core.errors import InputError
from emorag.core.media import framing, pictures
from emorag.core.storage.database import Database
from emorag.core.storage.memory import characters

Format: TypeAlias = Literal["png", "webp"]
CACHE_BYTES = 16 * 2**20
_MOST_LISTS = 256
# A page asks for dozens at once, and each may be large when decoded.
_DRAWN_AT_ONCE = 2


@dataclass(frozen=True)
class Sprite:
    key: str
    path: str


Sprites: TypeAlias = Mapping[str, tuple[Sprite, ...]]
"""The variants of each label."""


class SpriteStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lists: LRUCache[tuple[object, ...], Sprites] = LRUCache(_MOST_LISTS)
        self._drawn: ByteCache[tuple[str, Format, int, bool], bytes] = ByteCache(CACHE_BYTES)
        self._drawing = asyncio.Semaphore(_DRAWN_AT_ONCE)

    async def of(self, character: Character, version: tuple[int, ...] = ()) -> Sprites:
        """The pictures are read once for each `version`, and files that are none are left out."""
        owner, character_id = character.owner, character.id
        version = version or await characters.assets_version(self._database, owner, character_id)
        # The caller's character may be older than the stored one.
        version += (character.revision,)
        if (found := self._lists.get(version)) is None:
            found = self._lists[version] = await self._list(character)
        return found

    async def drawn(
        self, character: Character, key: str, format: Format, within: int, only_head: bool = False
    ) -> bytes | None:
        every = (sprite for variants in (await self.of(character)).values() for sprite in variants)
        if (sprite := next((each for each in every if each.key == key), None)) is None:
            return None
        wanted = (key, format, within, only_head)
        if cached := self._drawn.get(wanted):
            return cached
        async with self._drawing:
            file = await self._stored(character, sprite.path)
            if file is None:
                file = (await _inline(character))[1].get(sprite.path, b"")
            drawn = await asyncio.to_thread(_redrawn, key, file, format, within, only_head)
        if drawn:
            self._drawn.put(wanted, drawn, len(drawn))
        return drawn

    async def _list(self, character: Character) -> Sprites:
        data, inline = await _inline(character)
        paths = {*await characters.asset_paths(self._database, character.owner, character.id)}
        listed = objects(data.get("assets"))
        found: dict[str, dict[str, Sprite]] = {}
        keys: dict[str, str | None] = {}
        for label, path in await asyncio.to_thread(sprites.labelled, listed, paths | inline.keys()):
            if path not in keys:
                file = inline.get(path) or await self._stored(character, path) or b""
                keys[path] = await asyncio.to_thread(_key_if_picture, file)
            if key := keys[path]:
                found.setdefault(label, {})[key] = Sprite(key, path)
        return {label: tuple(variants.values()) for label, variants in found.items()}

    async def _stored(self, character: Character, path: str) -> bytes | None:
        return await characters.asset(self._database, character.owner, character.id, path)


async def _inline(character: Character) -> tuple[Json, dict[str, bytes]]:
    """Earlier releases left a RisuAI card's sprites in its profile."""
    return await asyncio.to_thread(sprites.lifted, mapping(character.profile.card.get("data")), {})


def _key_if_picture(file: bytes) -> str | None:
    header = pictures.header(file)
    return sprites.key_of(file) if header and header.pixels <= pictures.MAX_PIXELS else None


def _redrawn(key: str, file: bytes, format: Format, within: int, only_head: bool) -> bytes | None:
    # The file may have been replaced since it was listed, and every community shares the cache.
    if sprites.key_of(file) != key:
        return None
    try:
        image = pictures.read(file, None if only_head else within)
    except InputError:
        return None
    if only_head:
        image = image.crop(framing.head_of(image))
        image.thumbnail((within, within))
    return pictures.encoded(image, format)
