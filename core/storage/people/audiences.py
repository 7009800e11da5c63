"""Who can see each restricted channel, and moving what was said there into its room."""

from collections.abc import Mapping
from dataclasses import replace

from emorag.core.memory.scope import community_of, community_scope, whispers_in
from emorag.core.places.place import WEB, Place
from emorag.core.storage.database import Reader, Transaction, distinct
from emorag.core.storage.memory import memories
from emorag.core.storage.story import stories


async def of(db: Reader, community: str) -> dict[str, str]:
    rows = await db.fetch("SELECT room, audience FROM audiences WHERE community = $1", community)
    return {row["room"]: row["audience"] for row in rows}


async def put(tx: Transaction, community: str, audiences: Mapping[str, str]) -> None:
    await tx.lock(community)
    await tx.execute("DELETE FROM audiences WHERE community = $1", community)
    await tx.execute_many(
        "INSERT INTO audiences VALUES ($1, $2, $3)",
        [(community, *pair) for pair in audiences.items()],
    )


async def open_conversations(db: Reader, community: str) -> list[str]:
    scopes = [community_scope(community), *await _story_scopes(db, community)]
    scopes += [whispers_in(scope) for scope in scopes]
    found = [await distinct(db, "memories", "conversation", "scope = $1", s) for s in scopes]
    found.append(await stories.open_channels(db, community))
    # What is imported for the community as a whole belongs to no channel.
    return sorted(each for each in set().union(*found) if not each.startswith(f"{WEB}:"))


async def _story_scopes(db: Reader, community: str) -> list[str]:
    return [
        Place(community, community, story=story).shared_scope
        for story in await stories.ids_in(db, community)
    ]


async def move_into_room(tx: Transaction, place: Place) -> None:
    await tx.lock(place.community)
    await stories.note_room(tx, place)
    for story in {None, *(each.id for each in await stories.told_in(tx, place.chain))}:
        told = replace(place, story=story)
        await _narrow(tx, place, told.shared_scope, told.scope)
        await _narrow(tx, place, whispers_in(told.shared_scope), whispers_in(told.scope))


async def _narrow(tx: Transaction, place: Place, old: str, new: str) -> None:
    rows = await tx.fetch(
        "SELECT id, character_key FROM memories WHERE scope = $1 AND conversation = $2",
        old,
        place.conversation,
    )
    for character in {row["character_key"] for row in rows}:
        ids = [row["id"] for row in rows if row["character_key"] == character]
        await memories.move(tx, character, ids, old, new)
    moved = (place.conversation, old, new)
    await tx.execute("UPDATE lines SET scope = $3 WHERE conversation = $1 AND scope = $2", *moved)
    # An arc that tells of this channel among others goes into the room with it.
    await tx.execute(
        "UPDATE records SET scope = $3, edits = edits + 1 WHERE community = $4 AND scope = $2"
        " AND (conversation = $1 OR kind = 'arc' AND id IN (SELECT record_id FROM replacements"
        " JOIN records old ON old.id = old_id WHERE old.conversation = $1))",
        *moved,
        place.community,
    )


async def communities_played_in(db: Reader) -> set[str]:
    """Every server and group that has memories."""
    rows = await db.fetch(
        "SELECT DISTINCT scope FROM banks WHERE scope LIKE 'community:%' OR scope LIKE 'room:%'"
    )
    return {community_of(row["scope"]) for row in rows}
