"""Memories that a community has silenced. They stay stored, so it can be undone."""

from collections.abc import Sequence

from emorag.core.storage.database import Reader, Transaction


async def muted(db: Reader, community: str) -> list[int]:
    rows = await db.fetch("SELECT memory_id FROM mutes WHERE community = $1", community)
    return sorted(row["memory_id"] for row in rows)


async def mute(tx: Transaction, community: str, ids: Sequence[int]) -> None:
    await tx.execute_many(
        "INSERT INTO mutes VALUES ($1, $2) ON CONFLICT DO NOTHING", [(community, id) for id in ids]
    )


async def unmute(tx: Transaction, community: str, ids: Sequence[int]) -> None:
    await tx.execute_many(
        "DELETE FROM mutes WHERE community = $1 AND memory_id = $2", [(community, id) for id in ids]
    )
