"""Finds the characters that a community may use."""

import asyncio
import difflib
from dataclasses import dataclass

from cachetools import LRUCache

from emorag.core.cast.character import Character, Profile
from emorag.core.errors import InputError
from emorag.core.storage import characters
from emorag.core.storage.database import Database, Row
from emorag.core.text import fold

_CACHED_PROFILES = 256


@dataclass(frozen=True)
class Listing:
    id: str
    name: str


class Cast:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: LRUCache[tuple[int, int], Character] = LRUCache(_CACHED_PROFILES)

    async def listings(self, community: str) -> list[Listing]:
        rows = await characters.available(self._database, community)
        return [Listing(row["id"], row["name"]) for row in rows]

    async def with_id(self, community: str, character_id: str) -> Character | None:
        rows = await characters.available(self._database, community)
        return await self._first([row for row in rows if row["id"] == character_id])

    async def named(self, community: str, typed: str) -> Character:
        """By id, or by name where only one character has it."""
        rows = await characters.available(self._database, community)
        wanted = fold(typed.strip())
        matches = [row for row in rows if row["id"] == wanted] or [
            row for row in rows if fold(row["name"]) == wanted
        ]
        if len(matches) == 1 and (character := await self._first(matches)):
            return character
        ids = [row["id"] for row in matches or rows]
        if matches:
            raise InputError(f"Several characters have that name. Use an id: {', '.join(ids)}.")
        near = difflib.get_close_matches(wanted[:100], ids, n=8, cutoff=0)
        advice = f" Try: {', '.join(near)}." if near else ""
        raise InputError(f"There is no character {typed[:60]!r}.{advice}")

    async def with_key(self, key: int) -> Character | None:
        """Whoever owns it: for keys that come from a row that was already in scope."""
        row = await characters.load(self._database, key)
        if row is None:
            return None
        profile = await asyncio.to_thread(Profile.model_validate_json, row["profile"])
        character = Character(key, row["id"], row["owner"], row["revision"], profile)
        self._loaded[key, character.revision] = character
        return character

    async def _first(self, rows: list[Row]) -> Character | None:
        if not rows:
            return None
        key, revision = rows[0]["key"], rows[0]["revision"]
        return self._loaded.get((key, revision)) or await self.with_key(key)
