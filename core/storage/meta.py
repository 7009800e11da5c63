"""Facts about the database as a whole."""

from emorag.core.errors import StorageError
from emorag.core.storage.database import Reader, Transaction

EMBEDDER = "embedder"
ITS_EMBEDDER = f"(SELECT value FROM meta WHERE name = '{EMBEDDER}') AS embedder"


async def get(db: Reader, name: str) -> str | None:
    rows = await db.fetch("SELECT value FROM meta WHERE name = $1", name)
    return str(rows[0]["value"]) if rows else None


async def put(tx: Transaction, name: str, value: str) -> None:
    await tx.execute(
        "INSERT INTO meta VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, value
    )


def require_embedder(recorded: str | None, embedder: str) -> None:
    if recorded not in (None, embedder):
        raise StorageError(
            f"The stored memories were embedded with {recorded}, not {embedder}. "
            "Run `emorag reindex` to convert them, or set EMORAG_EMBEDDER back."
        )


async def check_embedder(db: Reader, embedder: str) -> None:
    require_embedder(await get(db, EMBEDDER), embedder)
