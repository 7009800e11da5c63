"""Who may read what an author wrote for the model: a profile, lore, a past and a scene note.

It is shown to those who may edit the original, where nobody else sees the answer. A character that
is marked open shows it to everyone. Every action that returns such text gets it through here.
"""

import asyncio
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from emorag.core.actions.caller import Caller, is_admin, is_owner
from emorag.core.cast.character import EVERYWHERE, Character, Profile
from emorag.core.cast.own_part import for_people, own_part
from emorag.core.cast.store import whole_profile
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import CANON
from emorag.core.storage.memory import characters, memories
from emorag.core.text.language import Text


class HiddenError(ForbiddenError):
    """An author has not let the caller read that, or not where they asked."""


@dataclass(frozen=True)
class Sight:
    """What one caller may read of one character."""

    original: bool
    """Its own profile, lore and canon. For a shared character, those are the bot's owner's."""
    additions: bool
    """What this community's admins have changed in it, or added to its past."""
    is_copy: bool

    @property
    def profile(self) -> bool:
        """Whether they may read all of the profile and lore that it plays with here."""
        return self.original and (self.additions or not self.is_copy)

    def shows(self, stored: StoredMemory) -> bool:
        if stored.scope == CANON:
            return self.original
        return self.additions or stored.memory.author is not None


async def is_author_here(engine: Engine, caller: Caller) -> bool:
    """Whether they may read what this community's admins wrote, such as a scene note."""
    return not caller.overheard and await is_admin(engine, caller)


async def sight(engine: Engine, caller: Caller, character: Character) -> Sight:
    if character.is_borrowed:
        return Sight(character.profile.open, not caller.overheard, is_copy=False)
    is_local = character.owner == caller.place.community
    additions = (is_local and character.profile.open) or await is_author_here(engine, caller)
    if not character.shared_canon:
        return Sight(additions, additions, is_copy=False)
    is_open = (await original_of(engine, character)).profile.open
    original = is_open or (is_owner(engine, caller) and not caller.overheard)
    return Sight(original, additions, _is_copy(character))


async def require_profile(engine: Engine, caller: Caller, character: Character) -> None:
    if not (await sight(engine, caller, character)).profile:
        raise HiddenError(
            Text(
                "{character} is not marked open, so only their author may see all of that.",
                character=character.name,
            )
        )


async def as_seen(engine: Engine, caller: Caller, character: Character) -> Character:
    """The character without what the caller may not read. Never play or store the result."""
    may = await sight(engine, caller, character)
    if may.profile:
        profile = character.profile
    elif may.original:
        shared = await original_of(engine, character)
        profile = shared.profile.model_copy(update=for_people(character.profile))
    elif may.additions and may.is_copy:
        profile, _ = await _parts(engine, character)
    else:
        profile = Profile.model_validate(for_people(character.profile))
    # Each community decides for itself whether what it adds is open.
    is_open = character.owner == caller.place.community and character.profile.open
    seen = profile.model_copy(update={"open": is_open})
    return replace(character, profile=seen, trimmed=character.trimmed and may.profile)


async def readable(
    engine: Engine, caller: Caller, found: Iterable[StoredMemory]
) -> dict[int, StoredMemory]:
    """Those of the memories, of any characters, that the caller may read. They are by id."""
    found, sights = list(found), {}
    for key in {stored.character_key for stored in found}:
        if character := await engine.characters.with_key(caller.place.community, key):
            sights[key] = await sight(engine, caller, character)
    return {
        s.id: s for s in found if s.character_key in sights and sights[s.character_key].shows(s)
    }


async def may_quote(engine: Engine, may: Sight, recalled: Sequence[int]) -> bool:
    """An interview asks a character about itself, so an answer can repeat all that it was given."""
    if not may.profile or may.additions:
        return may.profile
    rows = await memories.rows_by_id(engine.database, recalled)
    return all(may.shows(memories.from_row(row)) for row in rows)


async def behind_greeting(engine: Engine, character: Character, greeting: str) -> Profile:
    """The profile that the greeting's macros may quote, which is what its writer may read."""
    if not _is_copy(character) or (await original_of(engine, character)).profile.open:
        return character.profile
    own, copied = await _parts(engine, character)
    return character.profile if greeting in copied.greetings else own


def with_own_parts(export: bytes) -> bytes:
    """In a person's data, a copy of a shared character keeps only what they wrote in it."""
    held = json.loads(export)
    for record in (*held["characters"], *held["replaced_characters"]):
        if copied := record.pop("copied_from"):
            own = own_part(*map(Profile.model_validate_json, (record["profile"], copied)))
            record["profile"] = own.model_dump_json(exclude_defaults=True)
    return json.dumps(held, ensure_ascii=False, indent=1).encode()


async def original_of(engine: Engine, character: Character) -> Character:
    if not _is_copy(character):
        return character
    return await engine.characters.with_key(EVERYWHERE, character.key) or character


def _is_copy(character: Character) -> bool:
    return character.shared_canon and character.owner != EVERYWHERE and not character.loan


async def _parts(engine: Engine, copy: Character) -> tuple[Profile, Profile]:
    """What the community wrote, and the shared profile that it started from."""
    whole = await whole_profile(engine.database, copy)
    stored = await characters.copied_from(engine.database, copy.owner, copy.id)
    copied = await asyncio.to_thread(Profile.model_validate_json, stored) if stored else whole
    return await asyncio.to_thread(own_part, whole, copied), copied
