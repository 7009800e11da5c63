"""Finds and saves the characters that a community may use.

When a community edits a shared character it gets its own profile over the same bank, so its
memories carry on and no other community sees the edit.
"""

import asyncio
import difflib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cachetools import FIFOCache, LRUCache

from emorag.core.cast.byte_cache import ByteCache
from emorag.core.cast.character import CLOSED, ENDED, EVERYWHERE, ID_STEM, OPEN, Character, Profile
from emorag.core.cast.limits import check_profile
from emorag.core.cast.name_forms import Phrase, forms_of, is_part_of, phrase, whole_names
from emorag.core.cast.outline import Outline, Summary, summary_of
from emorag.core.cast.sizes import bytes_of
from emorag.core.cast.sprite_store import SpriteStore
from emorag.core.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from emorag.core.storage.database import Database, Reader, Row, Transaction
from emorag.core.storage.memory import characters, loans
from emorag.core.text.words import fold

MAX_PER_COMMUNITY = 1000
CACHE_BYTES = 128 * 2**20
_MOST_CHOICES = 8
_CACHED_OUTLINES = 10_000
# A loan shares the profile of its original.
_LOAN_BYTES = 4096


@dataclass(frozen=True)
class Listing:
    id: str
    name: str
    is_closed: bool = False
    """Whether its community has taken it back from these private chats."""


class CharacterStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: ByteCache[int, Character] = ByteCache(CACHE_BYTES)
        self._labels: LRUCache[tuple[int, int], list[Phrase]] = LRUCache(4096)
        self._outlines: FIFOCache[tuple[int, int], Outline] = FIFOCache(_CACHED_OUTLINES)
        self.sprites = SpriteStore(database)

    async def listings(self, community: str) -> list[Listing]:
        rows = await characters.available(self._database, community)
        return [Listing(row["id"], row["name"], row["loan"] in (CLOSED, ENDED)) for row in rows]

    async def with_id(self, community: str, character_id: str) -> Character | None:
        return await self._only(await characters.available(self._database, community, character_id))

    async def outlines(self, revisions: Sequence[tuple[int, int]]) -> list[Outline]:
        """For each key and revision, in no order. One that was deleted meanwhile is left out."""
        held = {each: self._outlines.get(each) for each in revisions}
        found = [outline for outline in held.values() if outline]
        if missing := [key for (key, _), outline in held.items() if not outline]:
            rows = await characters.summaries(self._database, missing)
            read = await asyncio.to_thread(lambda: list(map(_outlined, rows)))
            for row, outline in zip(rows, read, strict=True):
                self._outlines[row["key"], row["revision"]] = outline
            found += read
        return found

    async def free_id(self, owner: str, wanted: str) -> str:
        """The id with the first number after it that no character has."""
        taken = {listing.id for listing in await self.listings(owner)}
        numbered = (f"{wanted[:ID_STEM]}-{number}" for number in itertools.count(2))
        return next(each for each in numbered if each not in taken)

    async def with_key(self, community: str, key: int) -> Character | None:
        rows = await characters.available(self._database, community)
        return await self._only([row for row in rows if (row["base_key"] or row["key"]) == key])

    async def called(self, community: str, name: str) -> Character | None:
        rows = await characters.available(self._database, community)
        return await self._only([row for row in rows if fold(row["name"]) == fold(name)])

    async def named(self, community: str, typed: str, *, by_part: bool = True) -> Character:
        """Also by a nickname, an alias or a part of a name, where only one character fits."""
        try:
            return await self.exactly(community, typed)
        except NotFoundError:
            fitting = await self._fitting(community, typed)
            if not fitting:
                raise
        rows = [row for row, whole in fitting if whole] or [row for row, _ in fitting]
        sure = by_part or any(whole for _, whole in fitting)
        if sure and (found := await self._only(rows)):
            return found
        choices = [f"{row['id']} ({row['name']})" for row in rows[:_MOST_CHOICES]]
        if len(rows) > 1:
            raise InputError(
                "{typed!r} fits several characters. Use an id: {ids:list}.",
                typed=typed[:60],
                ids=choices,
            )
        raise InputError(
            "{typed!r} is only a part of a name. Use an id: {ids:list}.",
            typed=typed[:60],
            ids=choices,
        )

    async def exactly(self, community: str, typed: str) -> Character:
        """By id, or by full name where only one character has it."""
        wanted = fold(typed.strip())
        if found := await self.with_id(community, wanted) or await self.called(community, wanted):
            return found
        listings = await self.listings(community)
        if namesakes := [listing.id for listing in listings if fold(listing.name) == wanted]:
            raise InputError("Several have that name. Use an id: {ids:list}.", ids=namesakes)
        ids = [listing.id for listing in listings]
        near = difflib.get_close_matches(wanted[:100], ids, n=_MOST_CHOICES, cutoff=0)
        if not near:
            raise NotFoundError("There is no character {typed!r}.", typed=typed[:60])
        raise NotFoundError(
            "There is no character {typed!r}. Try: {ids:list}.", typed=typed[:60], ids=near
        )

    async def is_only_in(self, community: str, typed: str) -> bool:
        """Whether this is the id or name of a character there, and of no shared one."""
        rows = await characters.available(self._database, community)
        rows = [*rows, *await characters.available(self._database, EVERYWHERE)]
        wanted = fold(typed.strip())
        owners = {row["owner"] for row in rows if wanted in (row["id"], fold(row["name"]))}
        return bool(owners) and EVERYWHERE not in owners

    async def source_of(self, character: Character) -> str | None:
        rows = await characters.available(self._database, character.owner, character.id)
        return rows[0]["source"] if rows else None

    async def check_room(self, db: Reader, owner: str, character_id: str) -> None:
        rows = await characters.available(db, owner)
        own = [row["id"] for row in rows if row["owner"] == owner and not row["loan"]]
        if owner != EVERYWHERE and len(own) >= MAX_PER_COMMUNITY and character_id not in own:
            raise ConflictError(
                "A community can have {most:,} characters. See /delete.", most=MAX_PER_COMMUNITY
            )

    async def save(
        self,
        tx: Transaction,
        owner: str,
        character_id: str,
        profile: Profile,
        editing: Character | None = None,
        playable: Profile | None = None,
        marks_open: bool = False,
    ) -> Row:
        """Only a profile from before the limits may be over them, with a `playable` part."""
        if editing:
            check_editable(editing)
        await self.check_room(tx, owner, character_id)
        await asyncio.to_thread(check_profile, playable or profile, profile.name)
        if editing and editing.trimmed:
            changes = {field: v for field, v in profile if v != getattr(editing.profile, field)}
            playable = profile
            profile = (await whole_profile(tx, editing)).model_copy(update=changes)
        base_key = editing.key if editing and editing.owner != owner else None
        # What a community adds to an open character is not open until it says so.
        marks = {"open": False} if base_key and not marks_open else {}

        def as_json(each: Profile) -> str:
            return each.model_copy(update=marks).model_dump_json(exclude_defaults=True)

        whole = await asyncio.to_thread(as_json, profile)
        part = await asyncio.to_thread(as_json, playable) if playable else whole
        summary = await asyncio.to_thread(summary_of, playable or profile)
        row = await characters.save(
            tx,
            owner,
            character_id,
            profile.name,
            whole,
            base_key,
            playable=None if part == whole else part,
            summary=summary.model_copy(update=marks).model_dump_json(exclude_defaults=True),
        )
        await loans.follow(tx, row["key"], profile.name, profile.adult)
        return row

    async def _fitting(self, community: str, typed: str) -> list[tuple[Row, bool]]:
        """Each row comes with whether the typed words are the whole of one of its names."""
        wanted, fitting = phrase(typed[:200]), []
        rows = await characters.available(self._database, community) if wanted else ()
        by_id = {row["id"]: row for row in rows}
        for outline in await self.outlines([(row["key"], row["revision"]) for row in rows]):
            row = by_id[outline.id]
            labels = self._labels.get(version := (row["key"], row["revision"]))
            if labels is None:
                labels = self._labels[version] = whole_names(outline.profile.only_names)
            if labels and (wanted in labels or is_part_of(wanted, labels)):
                fitting.append((row, wanted in labels))
        return sorted(fitting, key=lambda found: found[0]["id"])

    async def _only(self, rows: Sequence[Row]) -> Character | None:
        return await self.loaded(rows[0]["key"], rows[0]["revision"]) if len(rows) == 1 else None

    async def loaded(self, key: int, revision: int) -> Character | None:
        cached = self._loaded.get(key)
        if cached and cached.revision == revision:
            return cached
        row = await characters.load(self._database, key)
        if row is None:
            return None
        character, size = await asyncio.to_thread(_opened, row)
        if row["loan"] == OPEN:
            if (original := await self.loaded(row["base_key"], row["base_revision"])) is None:
                return None
            character, size = replace(character, profile=original.profile), _LOAN_BYTES
        self._loaded.put(row["key"], character, size)
        return character


def check_editable(character: Character) -> None:
    if character.is_borrowed:
        raise ForbiddenError(
            "{character} belongs to a community, and only its admins can change or delete them.",
            character=character.name,
        )


async def whole_profile(db: Reader, character: Character) -> Profile:
    """With the parts that are over the limits, which editing and exporting must not lose."""
    if character.trimmed:
        for listed in await characters.available(db, character.owner, character.id):
            if row := await characters.load(db, listed["key"]):
                return await asyncio.to_thread(Profile.model_validate_json, row["profile"])
    return character.profile


def _outlined(row: Row) -> Outline:
    summary = (
        Summary.model_validate_json(row["summary"])
        if row["summary"]
        else summary_of(Profile.model_validate_json(row["profile"]))
    )
    return Outline(
        key=row["base_key"] or row["key"],
        id=row["id"],
        owner=row["owner"],
        revision=row["revision"],
        profile=summary,
        shared_canon=row["owner"] == EVERYWHERE or row["base_key"] is not None,
        loan=row["loan"] or "",
    )


def _opened(row: Row) -> tuple[Character, int]:
    """The character, and its size in memory."""
    profile = Profile.model_validate_json(row["playable"] or row["profile"])
    # This is off the event loop, and the first message to the character is not.
    forms_of(profile)
    shared = row["owner"] == EVERYWHERE or row["base_key"] is not None
    key, cut = row["base_key"] or row["key"], bool(row["playable"])
    character = Character(
        key, row["id"], row["owner"], row["revision"], profile, shared, cut, loan=row["loan"] or ""
    )
    return character, bytes_of(dict(profile))
