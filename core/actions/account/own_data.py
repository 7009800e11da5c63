"""An overview of what is held about a person, everywhere. Like an export, it needs no rights."""

from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.actions.caller import OPTED_OUT, Caller
from emorag.core.chronicle.journal import Journal
from emorag.core.chronicle.record import (
    Record,
)
from emorag.core.engine import Engine
from emorag.core.errors import NotFoundError
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import community_scope
from emorag.core.storage.memory import memories, memory_lists
from emorag.core.storage.people import personas, preferences
from emorag.core.storage.people.preferences import LINKED
from emorag.core.storage.story import participants, records

MOST_COUNTED = 1000
_LATEST = 3


@dataclass(frozen=True)
class Remembered:
    """What one character has of the person in one scope."""

    community: str
    character_id: str
    character_name: str
    count: int
    """It stops at `MOST_COUNTED`."""
    latest: Sequence[StoredMemory]
    notes: Sequence[Record]
    conversation: str | None
    """Where it can be read, if not in the whole community."""


@dataclass(frozen=True)
class Overview:
    remembered: Sequence[Remembered]
    personas: Sequence[tuple[str, personas.Kept]]
    """Each with its community."""
    opted_out: bool
    linked: bool


async def overview(engine: Engine, caller: Caller) -> Overview:
    db, person = engine.database, caller.person.id
    communities = dict.fromkeys([person, *await participants.all_communities_of(db, person)])
    found = [each for community in communities for each in await _in(engine, community, person)]
    chosen = await preferences.resolve(db, [person])
    return Overview(found, await personas.all_of(db, person), OPTED_OUT in chosen, LINKED in chosen)


async def delete_persona(engine: Engine, caller: Caller, persona_id: int) -> None:
    async with engine.database.transaction() as tx:
        if persona_id not in (each.id for _, each in await personas.all_of(tx, caller.person.id)):
            raise NotFoundError("You have no such persona.")
        await personas.delete(tx, persona_id)


async def _in(engine: Engine, community: str, person: str) -> list[Remembered]:
    db, found, own = engine.database, [], memory_lists.Wanted(author=person)
    for bank in await memory_lists.banks_with(db, community, person, MOST_COUNTED):
        key, scope = bank["character_key"], bank["scope"]
        newest = await memory_lists.positions(db, key, [scope], own, None, _LATEST)
        latest = [*(await memories.visible(db, [each.id for each in newest], [scope])).values()]
        if latest and (character := await engine.characters.with_key(community, key)):
            is_open = community == person or scope == community_scope(community)
            found.append(
                Remembered(
                    community,
                    character.id,
                    character.name,
                    bank["count"],
                    latest[::-1],
                    Journal(await records.about(db, person, key, scope)).facts,
                    None if is_open else latest[-1].memory.conversation,
                )
            )
    return found
