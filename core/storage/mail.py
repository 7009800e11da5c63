"""Messages on their way in and out, kept so that a restart loses none."""

import time
from collections.abc import Sequence

from emorag.core.storage.database import Reader, Row, Transaction

# Platforms stop redelivering after a day.
KEEP_SECONDS = 3 * 24 * 3600


async def seen(db: Reader, platform_id: str) -> bool:
    return bool(await db.fetch("SELECT 1 FROM inbox WHERE platform_id = $1", platform_id))


async def accept(
    tx: Transaction, platform_id: str, conversation: str, author: str, payload: str | None
) -> bool:
    """False for a redelivery."""
    rows = await tx.fetch(
        "INSERT INTO inbox (platform_id, conversation, author, received_at, payload)"
        " VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING sequence",
        *(platform_id, conversation, author, time.time(), payload),
    )
    return bool(rows)


async def waiting(db: Reader, platform: str) -> list[str]:
    rows = await db.fetch(
        "SELECT payload FROM inbox WHERE payload IS NOT NULL AND conversation LIKE $1"
        " ORDER BY sequence",
        f"{platform}:%",
    )
    return [row["payload"] for row in rows]


async def finish(tx: Transaction, platform_id: str) -> None:
    await tx.execute("UPDATE inbox SET payload = NULL WHERE platform_id = $1", platform_id)


async def post(
    tx: Transaction, conversation: str, author: str, line_id: int | None, payloads: Sequence[str]
) -> None:
    await tx.execute_many(
        "INSERT INTO outbox (conversation, author, line_id, queued_at, payload)"
        " VALUES ($1, $2, $3, $4, $5)",
        [(conversation, author, line_id, time.time(), payload) for payload in payloads],
    )


async def unsent(db: Reader, conversation: str) -> Sequence[Row]:
    return await db.fetch(
        "SELECT * FROM outbox WHERE conversation = $1 ORDER BY sequence", conversation
    )


async def conversations_with_unsent(db: Reader, platform: str) -> list[str]:
    rows = await db.fetch(
        "SELECT DISTINCT conversation FROM outbox WHERE conversation LIKE $1", f"{platform}:%"
    )
    return [row["conversation"] for row in rows]


async def mark_sent(tx: Transaction, sequence: int) -> None:
    await tx.execute("DELETE FROM outbox WHERE sequence = $1", sequence)


async def prune(tx: Transaction) -> None:
    await tx.execute(
        "DELETE FROM inbox WHERE received_at < $1"
        " AND (payload IS NULL OR conversation LIKE 'terminal:%')",
        time.time() - KEEP_SECONDS,
    )
