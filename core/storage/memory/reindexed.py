"""The staging area of a change of embedder."""

from collections.abc import Sequence

from emorag.core.arrays import Floats
from emorag.core.storage import meta
from emorag.core.storage.database import Reader, Row, Transaction
from emorag.core.storage.memory import memories

_TARGET = "reindex_target"


async def aim_at(tx: Transaction, embedder: str) -> None:
    """Keeps what an interrupted run staged, if that was for the same embedder."""
    if await meta.get(tx, _TARGET) != embedder:
        await tx.execute("DELETE FROM reindexed")
        await meta.put(tx, _TARGET, embedder)


async def pending_ids(db: Reader) -> list[int]:
    rows = await db.fetch(
        "SELECT m.id FROM memories m"
        " LEFT JOIN reindexed r ON r.memory_id = m.id AND r.revision = m.revision"
        " WHERE r.memory_id IS NULL ORDER BY m.id"
    )
    return [row["id"] for row in rows]


async def stage(tx: Transaction, rows: Sequence[Row], vectors: Sequence[Floats]) -> None:
    await tx.execute_many(
        "INSERT INTO reindexed SELECT id, $2, $3 FROM memories WHERE id = $1"
        " ON CONFLICT (memory_id) DO UPDATE SET revision = $2, semantic = $3",
        [
            (row["id"], row["revision"], memories.pack(vector))
            for row, vector in zip(rows, vectors, strict=True)
        ],
    )


async def swap(tx: Transaction, embedder: str) -> None:
    await tx.execute(
        "UPDATE memories SET passages = NULL, semantic ="
        " (SELECT semantic FROM reindexed WHERE memory_id = memories.id)"
    )
    await tx.execute("DELETE FROM reindexed")
    await tx.execute("UPDATE records SET semantic = NULL, edits = edits + 1")
    # A process still running on the old embedder notices at its next recall.
    await tx.execute("UPDATE banks SET revision = revision + 1")
    await meta.put(tx, meta.EMBEDDER, embedder)
