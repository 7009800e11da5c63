"""The communities that have opened private play, or characters, to their members."""

import uuid
from collections.abc import Sequence

from emorag.core.storage import meta
from emorag.core.storage.database import Reader, Row, Transaction
from emorag.core.storage.people.preferences import ALLOWED, PRIVATE_PLAY

VERSION = "openings"
"""It changes with all that decides who may play in private, and is missing until any is opened."""

_FOR_PERSON = f"""
WITH paying AS (SELECT place, set_at FROM preferences WHERE name = '{PRIVATE_PLAY}'),
    opened AS (SELECT place FROM paying UNION SELECT owner FROM characters WHERE offered = 1)
SELECT opened.place AS community, paying.set_at AS pays_since,
    EXISTS (SELECT 1 FROM preferences WHERE place = opened.place AND name = '{ALLOWED}') AS allowed,
    (SELECT MAX(said_at) FROM lines WHERE author = $1 AND community = opened.place) AS played_at,
    (SELECT MAX(made_at) FROM credentials WHERE person = $1 AND asked_in = opened.place) AS asked_at
FROM opened LEFT JOIN paying ON paying.place = opened.place
WHERE opened.place LIKE $2 AND opened.place NOT IN (SELECT community FROM departures)
    AND NOT EXISTS (SELECT 1 FROM members
        WHERE community = opened.place AND member = $1 AND blocked = 1)
ORDER BY COALESCE(paying.set_at, 0), opened.place
"""


async def for_person(db: Reader, person: str) -> Sequence[Row]:
    """Those on their platform that the bot is in, and that have not blocked them. Oldest first."""
    return await db.fetch(_FOR_PERSON, person, f"{person.partition(':')[0]}:%")


async def paying(db: Reader) -> list[str]:
    query = f"SELECT place FROM preferences WHERE name = '{PRIVATE_PLAY}' ORDER BY place"
    return [row["place"] for row in await db.fetch(query)]


async def note_opening(tx: Transaction) -> None:
    await meta.put(tx, VERSION, uuid.uuid4().hex)


async def note_change(tx: Transaction) -> None:
    """Has every process work out again who may play in private."""
    await tx.execute("UPDATE meta SET value = $2 WHERE name = $1", VERSION, uuid.uuid4().hex)
