"""What admins chose for a channel or community, and people for themselves."""

import time
from collections.abc import Collection, Sequence

from emorag.core.memory.scope import story_of
from emorag.core.storage.database import Reader, Row, Transaction, pages, placeholders

OPTED_OUT = "opted_out"
NOTE = "note"
"""A scene note, which is the one preference in a person's own words."""
CHARACTER, ZONE, REAL_TIME = "character", "zone", "real time"
OF_A_STORY = (CHARACTER, NOTE, ZONE, REAL_TIME)
"""A separate story has its own of these, and never falls back on its channel's."""


def _applying(rows: Sequence[Row], places: Sequence[str]) -> list[Row]:
    story = story_of(places[0]) if places else None
    return [r for r in rows if r["name"] not in OF_A_STORY or story_of(r["place"]) == story]


async def resolve(db: Reader, places: Sequence[str]) -> dict[str, str]:
    """Each preference from the first of `places` that has it."""
    rows = await db.fetch(
        f"SELECT place, name, value FROM preferences WHERE place IN ({placeholders(places)})",
        *places,
    )
    broadest_first = sorted(_applying(rows, places), key=lambda row: -places.index(row["place"]))
    return {row["name"]: row["value"] for row in broadest_first}


async def opted_out(db: Reader, people: Collection[str]) -> set[str]:
    found: set[str] = set()
    for page in pages(list(people)):
        query = (
            f"SELECT place FROM preferences WHERE name = $1 AND place IN ({placeholders(page, 2)})"
        )
        found |= {row["place"] for row in await db.fetch(query, OPTED_OUT, *page)}
    return found


async def nearest(db: Reader, places: Sequence[str], name: str) -> Row | None:
    rows = await db.fetch(
        f"SELECT * FROM preferences WHERE name = $1 AND place IN ({placeholders(places, 2)})",
        name,
        *places,
    )
    return min(_applying(rows, places), key=lambda row: places.index(row["place"]), default=None)


async def in_community(db: Reader, community: str, names: Sequence[str]) -> Sequence[Row]:
    """Those preferences, in the community and in each of its channels."""
    return await db.fetch(
        "SELECT place, name, value FROM preferences"
        f" WHERE community = $1 AND name IN ({placeholders(names, 2)}) ORDER BY place",
        community,
        *names,
    )


async def places_with(db: Reader, name: str, after: str, limit: int) -> list[str]:
    """For a preference that belongs to no community."""
    rows = await db.fetch(
        "SELECT place FROM preferences WHERE community IS NULL AND name = $1 AND place > $2"
        " ORDER BY place LIMIT $3",
        name,
        after,
        limit,
    )
    return [row["place"] for row in rows]


async def put(
    tx: Transaction,
    place: str,
    name: str,
    value: str | None,
    community: str | None = None,
    author: str | None = None,
) -> None:
    """`None` removes the preference. It also goes with its `community`, or its `author`."""
    await tx.execute("DELETE FROM preferences WHERE place = $1 AND name = $2", place, name)
    if value is not None:
        await tx.execute(
            "INSERT INTO preferences VALUES ($1, $2, $3, $4, $5, $6)",
            place,
            name,
            value,
            community,
            author,
            time.time(),
        )
