"""The conversations in which characters may speak unasked, and how often they have."""

import time
from dataclasses import dataclass

from pydantic import TypeAdapter

from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Transaction

_PLACE = TypeAdapter(Place)


@dataclass(frozen=True)
class Record:
    unanswered: bool = False
    """A character spoke unasked, and nobody has spoken to one since."""
    raised_through: int = 0
    """The id of the latest line that a character has spoken first about."""
    today: int = 0


async def enrol(tx: Transaction, place: Place, answered: bool = False) -> None:
    await tx.execute(
        "INSERT INTO initiatives (conversation, community, place) VALUES ($1, $2, $3)"
        " ON CONFLICT (conversation) DO UPDATE SET place = $3, not_before = 0"
        + ", unanswered = 0"
        * answered,
        place.conversation,
        place.community,
        _PLACE.dump_json(place).decode(),
    )


async def record_of(db: Reader, conversation: str, day: str) -> Record:
    for row in await db.fetch("SELECT * FROM initiatives WHERE conversation = $1", conversation):
        today = row["count"] if row["day"] == day else 0
        return Record(bool(row["unanswered"]), row["raised_through"], today)
    return Record()


async def to_look_at(db: Reader, platform: str, limit: int) -> list[Place]:
    rows = await db.fetch(
        "SELECT place FROM initiatives WHERE unanswered = 0 AND not_before < $1"
        " AND conversation LIKE $2 AND community NOT IN (SELECT community FROM departures)"
        " ORDER BY not_before LIMIT $3",
        time.time(),
        f"{platform}:%",
        limit,
    )
    return [_PLACE.validate_json(row["place"]) for row in rows]


async def put_off(tx: Transaction, conversation: str, until: float) -> None:
    await tx.execute(
        "UPDATE initiatives SET not_before = $2 WHERE conversation = $1", conversation, until
    )


async def count_unasked(tx: Transaction, place: Place, day: str, raised: int) -> bool:
    """Returns False if the last such message still has no answer."""
    await enrol(tx, place)
    rows = await tx.fetch(
        "UPDATE initiatives SET unanswered = 1, day = $2,"
        " count = CASE WHEN day = $2 THEN count + 1 ELSE 1 END,"
        " raised_through = CASE WHEN raised_through > $3 THEN raised_through ELSE $3 END"
        " WHERE conversation = $1 AND unanswered = 0 RETURNING 1",
        place.conversation,
        day,
        raised,
    )
    return bool(rows)
