"""Memories that are stored but do not count: those of an unfinished import, or on their way out.

A list of ids can be emptied or filled in a moment, while the memories' own rows are large.
"""

from collections.abc import Sequence

from emorag.core.storage.database import PAGE, Reader, Transaction, placeholders

SHOWN = "NOT EXISTS (SELECT 1 FROM hidden_memories WHERE memory_id = memories.id)"
"""A condition for every query that lists or counts memories for people or prompts."""


def batch_of(earlier_card: int) -> str:
    """The batch of the memories that went when that card was replaced."""
    return f"card {earlier_card}"


async def hide(tx: Transaction, batch: str, ids: Sequence[int]) -> None:
    await tx.execute_many(
        "INSERT INTO hidden_memories SELECT id, $2 FROM memories WHERE id = $1"
        " ON CONFLICT DO NOTHING",
        ((each, batch) for each in ids),
    )


async def show(tx: Transaction, batch: str) -> int:
    """Returns how many there were. The caller raises the bank's count of removals."""
    shown = await count(tx, batch)
    await tx.execute("DELETE FROM hidden_memories WHERE batch = $1", batch)
    return shown


async def count(db: Reader, batch: str) -> int:
    rows = await db.fetch("SELECT COUNT(*) AS total FROM hidden_memories WHERE batch = $1", batch)
    return int(rows[0]["total"])


async def first_page(db: Reader, batch: str) -> list[int]:
    query = "SELECT memory_id FROM hidden_memories WHERE batch = $1 LIMIT $2"
    return [row["memory_id"] for row in await db.fetch(query, batch, PAGE)]


async def with_digests(
    db: Reader, character: int, scope: str, digests: Sequence[str | None]
) -> list[int]:
    """A bank holds each digest once, so these stand in the way of a new import."""
    rows = await db.fetch(
        "SELECT id FROM memories WHERE character_key = $1 AND scope = $2 AND digest IS NOT NULL"
        f" AND digest IN ({placeholders(digests, 3)}) AND NOT {SHOWN}",
        character,
        scope,
        *digests,
    )
    return [row["id"] for row in rows]
