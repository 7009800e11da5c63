"""Compares a file's memories with those that are stored, and decides on their scope."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace

from emorag.core.cast.character import EVERYWHERE, Character
from emorag.core.errors import InputError
from emorag.core.importing.fingerprints import content_of, fingerprinted, is_corrected
from emorag.core.importing.material import Material
from emorag.core.importing.plan import Changes, Destination, Reach
from emorag.core.memory.memory import Memory
from emorag.core.memory.scope import CANON
from emorag.core.places.place import PLATFORM_ID
from emorag.core.storage.database import Reader, Row, pages
from emorag.core.storage.memory import memories
from emorag.core.storage.people import erasure, preferences
from emorag.core.text.language import Count, Text


def scope_of(material: Material, to: Destination, existing: Character | None) -> str:
    if (place := to.place) is None:
        if material.played:
            raise InputError("A chat log needs a place to be imported into.")
        return CANON
    here = place.community_scope if to.community_wide else place.scope
    if material.played:
        return here
    if to.owner == EVERYWHERE:
        return CANON
    # A card is the character itself, and a character belongs to the whole community.
    if here != place.community_scope and (to.into or not material.profile):
        return here
    # A shared character's canon is everyone's, so a community's additions stay with it.
    return place.community_scope if existing and existing.shared_canon else CANON


def reach_of(scope: str, to: Destination) -> Reach:
    if scope == CANON or to.place is None:
        return "canon"
    if scope == to.place.community_scope:
        return "private" if to.place.private else "community"
    return "room" if scope in to.place.room_scopes else "story"


async def withdrawn(db: Reader, people: Collection[str]) -> set[str]:
    """Those who have erased their data, or have opted out."""
    found = await preferences.opted_out(db, people)
    for page in pages(list(people)):
        found |= {each for each, count in (await erasure.erasures(db, page)).items() if count > 0}
    return found


class Comparison:
    def __init__(
        self, db: Reader, material: Material, to: Destination, existing: Character | None
    ) -> None:
        self._db = db
        self._material = material
        self._to = to
        self._existing = existing
        self._scope = scope_of(material, to, existing)

    async def to_add(self) -> Changes:
        material, scope = self._material, self._scope
        brought = await asyncio.to_thread(self._brought)
        stored = await self._stored(scope)
        known = {row["digest"] for row in stored}
        if scope != CANON and not material.played:
            known |= {row["digest"] for row in await self._stored(CANON)}
        accounts = await asyncio.to_thread(_accounts_in, material)
        gone = await withdrawn(self._db, accounts)
        fresh = [each for each in brought if each.digest not in known and each.author not in gone]
        dropped = await self._as_formerly_stored(brought)
        warnings: list[Text] = []
        if taken := len(dropped.get(CANON, ())):
            warnings.append(
                Count(
                    "It took {count} memory of this chat out of canon.",
                    "It took {count} memories of this chat out of canon.",
                    taken,
                )
            )
        if left_out := sum(each.author in gone for each in brought):
            warnings.append(
                Count(
                    "It left out {count} message by people who have erased their data "
                    "or opted out.",
                    "It left out {count} messages by people who have erased their data "
                    "or opted out.",
                    left_out,
                )
            )
        if material.replaces_story and not self._to.into:
            kept = {each.digest for each in brought}
            own = (row for row in stored if row["story"] == material.replaces_story)
            dropped[scope] = [row["id"] for row in own if row["digest"] not in kept]
        if narrower := self._widened_from():
            dropped[narrower] = _ids_of(brought, await self._stored(narrower))
        marks = {brought[at].digest: each for at, each in material.marks.items()}
        changes = Changes(scope, fresh, marks, {}, dropped, accounts - gone, warnings)
        return await self._with_corrections(changes, brought) if material.profile else changes

    async def to_remove(self, newer_than: int = 0) -> Changes:
        brought = await asyncio.to_thread(self._brought)
        dropped = await self._as_formerly_stored(brought)
        ids = _ids_of(brought, await self._stored(self._scope))
        dropped.setdefault(self._scope, []).extend(each for each in ids if each > newer_than)
        return Changes(self._scope, dropped=dropped)

    def _widened_from(self) -> str | None:
        """The scope that would recall the file twice, if it had been imported there before."""
        place = self._to.place
        if not (place and self._to.community_wide) or place.scope == place.community_scope:
            return None
        # A story recalls no chats but its own.
        return None if self._material.played and place.story else place.scope

    def _brought(self) -> list[Memory]:
        material, to = self._material, self._to
        items = material.memories
        if to.into and material.profile:
            # A card's memories may be there already, and an undo must not take those for its own.
            own = "" if material.replaces_story else "added:"
            items = [replace(each, story=own and own + each.story) for each in items]
        if material.played and to.place:
            # What is given to the whole community stays there if this channel is closed later.
            channel = None if to.community_wide else to.place.conversation
            items = [replace(m, author=m.author or to.player, conversation=channel) for m in items]
        given = {at: each.corrects for at, each in material.marks.items() if each.corrects}
        return fingerprinted(items, given)

    async def _stored(self, scope: str) -> Sequence[Row]:
        if self._to.stand_in and scope == CANON:
            bundled = fingerprinted(self._to.stand_in.memories)
            return [{"id": 0, "digest": each.digest, "story": each.story} for each in bundled]
        if self._existing is None:
            return []
        return await memories.digests(self._db, self._existing.key, scope)

    async def _as_formerly_stored(self, brought: Sequence[Memory]) -> dict[str, list[int]]:
        """Version 0.1 stored a chat as its importer's words or as canon. Only the file can tell."""
        if not (self._existing and (paired := self._material.paired)):
            return {}
        authors = {self._scope: self._to.player} | ({CANON: None} if self._to.by_bot_owner else {})
        current, found = {each.digest for each in brought}, {}
        for scope, author in authors.items():
            former = await asyncio.to_thread(_all_by, author, paired)
            outdated = [each for each in former if each.digest not in current]
            found[scope] = _ids_of(outdated, await self._stored(scope))
        return found

    async def _with_corrections(self, changes: Changes, brought: Sequence[Memory]) -> Changes:
        """A card may have been exported before or after its memories were corrected."""
        if not (self._existing and brought):
            return changes
        stored = {
            scope: await memories.imported(self._db, self._existing.key, scope)
            for scope in {CANON, changes.scope}
        }
        return await asyncio.to_thread(_reconciled, changes, brought, stored)


def _reconciled(
    changes: Changes, brought: Sequence[Memory], stored: dict[str, dict[int, Memory]]
) -> Changes:
    corrected = {
        content_of(m) for each in stored.values() for m in each.values() if is_corrected(m)
    }
    by_digest = {
        memory.digest: (number, memory) for number, memory in stored[changes.scope].items()
    }
    amended, differing = {}, 0
    for memory in brought:
        if memory.digest in changes.marks and memory.digest in by_digest:
            number, ours = by_digest[memory.digest]
            if is_corrected(ours) and content_of(ours) != content_of(memory):
                differing += is_corrected(memory)
            else:
                amended[number] = memory
    warning = Count(
        "It left {count} memory as corrected here, not as the card has it.",
        "It left {count} memories as corrected here, not as the card has it.",
        differing,
    )
    return replace(
        changes,
        fresh=[each for each in changes.fresh if content_of(each) not in corrected],
        amended=amended,
        warnings=[*changes.warnings, *([warning] if differing else [])],
    )


def _accounts_in(material: Material) -> frozenset[str]:
    authors = {memory.author for memory in material.memories}
    return frozenset(each for each in authors if each and PLATFORM_ID.fullmatch(each))


def _all_by(author: str | None, items: Sequence[Memory]) -> list[Memory]:
    return fingerprinted([replace(each, author=author) for each in items])


def _ids_of(brought: Sequence[Memory], stored: Sequence[Row]) -> list[int]:
    """Another file may have brought the same line, and then it is that file's."""
    own = {(memory.digest, memory.story) for memory in brought}
    return [row["id"] for row in stored if (row["digest"], row["story"]) in own]
