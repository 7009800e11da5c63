"""Negotiations about memories, cached reasoning for demonstrations, and the calls made each day."""

import json
import time
from collections.abc import Sequence

from emorag.core.emotion.negotiation.outcome import Outcome, StoredNegotiation
from emorag.core.storage.database import Reader, Row, Transaction, placeholders

_SELECT = (
    "SELECT n.*, COALESCE(m.reply, m.text) AS line"
    " FROM negotiations n JOIN memories m ON m.id = n.memory_id"
)


def _from_row(row: Row) -> StoredNegotiation:
    return StoredNegotiation(
        row["memory_id"],
        row["line"],
        row["label"],
        bool(row["resolved"]),
        row["basis"],
        row["calls"],
        json.loads(row["transcript"]),
    )


async def add(tx: Transaction, memory_id: int, outcome: Outcome) -> None:
    await tx.execute(
        "INSERT INTO negotiations VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        memory_id,
        time.time(),
        outcome.label,
        int(outcome.resolved),
        outcome.basis,
        outcome.calls,
        json.dumps(outcome.transcript),
    )


async def about(db: Reader, memory_id: int, scopes: Sequence[str]) -> StoredNegotiation | None:
    rows = await db.fetch(
        f"{_SELECT} WHERE n.memory_id = $1 AND m.scope IN ({placeholders(scopes, 2)})",
        memory_id,
        *scopes,
    )
    return _from_row(rows[0]) if rows else None


async def recent(db: Reader, scopes: Sequence[str], limit: int) -> list[StoredNegotiation]:
    rows = await db.fetch(
        f"{_SELECT} WHERE m.scope IN ({placeholders(scopes, 2)}) ORDER BY n.held_at DESC LIMIT $1",
        limit,
        *scopes,
    )
    return [_from_row(row) for row in rows]


async def reasoning(db: Reader, model: str, task: str, example: str) -> str | None:
    rows = await db.fetch(
        "SELECT reasoning FROM demonstration_reasoning"
        " WHERE model = $1 AND task = $2 AND example = $3",
        model,
        task,
        example,
    )
    return str(rows[0]["reasoning"]) if rows else None


async def keep_reasoning(tx: Transaction, model: str, task: str, example: str, text: str) -> None:
    await tx.execute(
        "INSERT INTO demonstration_reasoning VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        model,
        task,
        example,
        text,
    )


async def calls_on(db: Reader, day: str) -> int:
    rows = await db.fetch("SELECT calls FROM negotiation_calls WHERE day = $1", day)
    return int(rows[0]["calls"]) if rows else 0


async def take_call(tx: Transaction, day: str, limit: int) -> bool:
    """False if the day has none left. One statement checks and counts, so nothing can race it."""
    await tx.execute("INSERT INTO negotiation_calls VALUES ($1, 0) ON CONFLICT DO NOTHING", day)
    rows = await tx.fetch(
        "UPDATE negotiation_calls SET calls = calls + 1 WHERE day = $1 AND calls < $2"
        " RETURNING calls",
        day,
        limit,
    )
    return bool(rows)
