"""Stores what was read from a file: all of it or none, and nothing twice."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from emorag.core.cast.cast import Cast
from emorag.core.cast.character import EVERYWHERE, Character, Profile, checked_id
from emorag.core.cast.material import Material
from emorag.core.errors import InputError
from emorag.core.memory.bank import Bank
from emorag.core.memory.encoder import Encoder
from emorag.core.memory.memory import Memory
from emorag.core.memory.scope import CANON
from emorag.core.progress import Progress, silent
from emorag.core.storage import characters, memories
from emorag.core.storage.database import Database


@dataclass(frozen=True)
class Destination:
    new_id: str | None = None
    into: str | None = None
    owner: str = EVERYWHERE
    bundle: str | None = None


@dataclass(frozen=True)
class Imported:
    id: str
    name: str
    memories: int
    """All that the character now has in the scope imported into."""
    added_ids: list[int]
    removed: int
    lore_entries: int
    warnings: list[str]


def fingerprinted(items: Sequence[Memory]) -> list[Memory]:
    """Give each memory a digest. A line that one file repeats is counted, and so kept."""
    seen: Counter[str] = Counter()
    digests = []
    for memory in items:
        content = repr(
            (memory.source_id, memory.spoken, memory.reply, memory.time, memory.time_label)
        )
        seen[content] += 1
        digests.append(hashlib.sha256(f"{seen[content]}{content}".encode()).hexdigest()[:32])
    return [
        replace(memory, digest=digest, story=memory.story or f"import:{digests[0]}")
        for memory, digest in zip(items, digests, strict=True)
    ]


class Importer:
    def __init__(self, database: Database, cast: Cast, bank: Bank, encoder: Encoder) -> None:
        self._database = database
        self._cast = cast
        self._bank = bank
        self._encoder = encoder

    async def store(
        self, material: Material, to: Destination, progress: Progress = silent
    ) -> Imported:
        character_id, profile, existing = await self._identify(material, to)
        incoming = await asyncio.to_thread(fingerprinted, material.memories)
        known = await memories.digests(self._database, existing.key, CANON) if existing else []
        known_digests = {row["digest"] for row in known}
        fresh = [memory for memory in incoming if memory.digest not in known_digests]
        kept = {memory.digest for memory in incoming}
        story = None if to.into else material.replaces_story
        dropped = [r["id"] for r in known if r["story"] == story and r["digest"] not in kept]
        if to.into:
            fresh = [replace(memory, story=f"import:{incoming[0].digest}") for memory in fresh]

        encodings = await self._encoder.memories(fresh, progress)
        async with self._database.transaction() as tx:
            if existing and (to.into or material.profile is None):
                key = existing.key
            else:
                key = await characters.save(tx, to.owner, character_id, profile, to.bundle)
            await memories.remove(tx, dropped)
            added = await self._bank.add(tx, key, CANON, list(zip(fresh, encodings, strict=True)))
            total = await memories.count(tx, key, [CANON])
        return Imported(
            character_id, profile.name, total, added, len(dropped), 0, material.warnings
        )

    async def _identify(
        self, material: Material, to: Destination
    ) -> tuple[str, Profile, Character | None]:
        if to.into:
            target = await self._cast.named(to.owner, to.into)
            return target.id, target.profile, target
        character_id = checked_id(to.new_id or material.suggested_id)
        existing = await self._cast.with_id(to.owner, character_id)
        if material.profile is None:
            bare = existing.profile if existing else Profile(name=to.new_id or character_id)
            return character_id, bare, existing
        renames = existing and existing.name not in (material.profile.name, character_id)
        if existing and renames and not (to.new_id or to.bundle):
            raise InputError(
                f"The id {character_id} is taken by {existing.name}. Give another id, "
                "or give this one to replace that character's profile."
            )
        return character_id, material.profile, existing
