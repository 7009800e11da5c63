"""Tokens spent, by day, community and person."""

from dataclasses import dataclass
from datetime import UTC, datetime

from emorag.core.storage.database import Reader, Transaction


@dataclass(frozen=True)
class Spent:
    community: int
    background: int
    person_here: int
    person_everywhere: int


def utc_day() -> str:
    return datetime.now(UTC).date().isoformat()


async def add(tx: Transaction, community: str, person: str, tokens: int, background: bool) -> None:
    await tx.execute(
        "INSERT INTO usage VALUES ($1, $2, $3, $4, $5) ON CONFLICT (day, community, person)"
        " DO UPDATE SET tokens = usage.tokens + $4,"
        " background_tokens = usage.background_tokens + $5",
        *(utc_day(), community, person, tokens, tokens * background),
    )


async def today(db: Reader, community: str, person: str) -> Spent:
    rows = await db.fetch(
        "SELECT * FROM usage WHERE day = $1 AND (community = $2 OR person = $3)",
        *(utc_day(), community, person or None),
    )
    here = [row for row in rows if row["community"] == community]
    return Spent(
        sum(row["tokens"] for row in here),
        sum(row["background_tokens"] for row in here),
        sum(row["tokens"] for row in here if person and row["person"] == person),
        sum(row["tokens"] for row in rows if person and row["person"] == person),
    )
