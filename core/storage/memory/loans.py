"""A community's characters in its members' private chats.

Each member has a row of their own, which gives the character a lasting id there. It holds only the
name and the adult mark, and points at the original, whose key the member's memories are under.
"""

import itertools
import json
from collections.abc import Collection

from emorag.core.cast.character import CLOSED, ENDED, EVERYWHERE, ID_STEM, OPEN
from emorag.core.storage.database import Database, Reader, Row, Transaction, placeholders
from emorag.core.storage.tables import OWN_CHATS

# For each table with a character's key, the rows that belong to one person's chats.
HISTORY = {
    "witnesses": "line_id IN (SELECT id FROM lines WHERE community = $1)",
    "record_witnesses": "record_id IN (SELECT id FROM records WHERE community = $1)",
    "lines": "community = $1",
    **dict.fromkeys(("memories", "banks", "assessments", "reports"), OWN_CHATS),
}


async def offered_by(db: Reader, community: str) -> list[Row]:
    query = "SELECT key, id, name FROM characters WHERE offered = 1 AND owner = $1 ORDER BY id"
    return list(await db.fetch(query, community))


async def set_offered(tx: Transaction, key: int, offered: bool) -> None:
    await tx.execute("UPDATE characters SET offered = $2 WHERE key = $1", key, int(offered))


async def follow(tx: Transaction, key: int, name: str, adult: bool) -> None:
    """The original has been edited, so what each process has loaded of it is out of date."""
    await tx.execute(
        "UPDATE characters SET name = $2, profile = $3, revision = revision + 1"
        f" WHERE base_key = $1 AND loan = '{OPEN}'",
        key,
        name,
        _bare(name, adult),
    )


async def update(database: Database, person: str, communities: Collection[str]) -> bool:
    """Gives the person just what those communities offer. Returns whether anything changed."""
    if not any(await _differences(database, person, communities)):
        return False
    async with database.transaction() as tx:
        await tx.lock(person)
        missing, withdrawn = await _differences(tx, person, communities)
        for key in withdrawn:
            await _close(tx, person, key)
        for key in missing:
            await _open(tx, person, key)
    return True


async def end(tx: Transaction, community: str, key: int | None = None) -> None:
    """Call it before that character, or all of a community's, is deleted.

    Whoever has played one in private keeps their history, under a character with only its name.
    """
    rows = await tx.fetch(
        "SELECT l.key, l.owner, l.base_key FROM characters l JOIN characters c"
        " ON c.key = l.base_key WHERE c.owner = $1 AND l.loan IS NOT NULL ORDER BY l.owner",
        community,
    )
    for row in (each for each in rows if key in (None, each["base_key"])):
        await tx.lock(row["owner"])
        if not await _has_history(tx, row["owner"], row["base_key"]):
            continue
        for table, theirs in HISTORY.items():
            await tx.execute(
                f"UPDATE {table} SET character_key = $3 WHERE character_key = $2 AND {theirs}",
                row["owner"],
                row["base_key"],
                row["key"],
            )
        await tx.execute(
            f"UPDATE characters SET base_key = NULL, loan = '{ENDED}', revision = revision + 1"
            " WHERE key = $1",
            row["key"],
        )


async def _differences(
    db: Reader, person: str, communities: Collection[str]
) -> tuple[list[int], list[int]]:
    """The keys of the originals to open for the person, and of those to close."""
    rows = await db.fetch(
        f"SELECT base_key AS key, 1 AS held FROM characters WHERE owner = $1 AND loan = '{OPEN}'"
        " UNION ALL SELECT key, 0 FROM characters"
        f" WHERE offered = 1 AND owner IN ({placeholders([person, *communities])})",
        person,
        *communities,
    )
    held, offered = ({row["key"] for row in rows if row["held"] == n} for n in (1, 0))
    return sorted(offered - held), sorted(held - offered)


async def _open(tx: Transaction, person: str, key: int) -> None:
    (original,) = await tx.fetch("SELECT id, name, profile FROM characters WHERE key = $1", key)
    known = await tx.fetch(
        "SELECT id, base_key FROM characters WHERE owner IN ($1, $2)", EVERYWHERE, person
    )
    taken = {row["id"] for row in known if row["base_key"] != key}
    earlier = [row["id"] for row in known if row["base_key"] == key]
    numbered = (f"{original['id'][:ID_STEM]}-{number}" for number in itertools.count(2))
    free = (each for each in itertools.chain([original["id"]], numbered) if each not in taken)
    await tx.execute(
        "INSERT INTO characters (owner, id, name, profile, base_key, loan)"
        f" VALUES ($1, $2, $3, $4, $5, '{OPEN}') ON CONFLICT (owner, id) DO UPDATE SET name = $3,"
        f" profile = $4, loan = '{OPEN}', source = NULL, revision = characters.revision + 1",
        person,
        earlier[0] if earlier else next(free),
        original["name"],
        _bare(original["name"], json.loads(original["profile"]).get("adult", False)),
        key,
    )


async def _close(tx: Transaction, person: str, key: int) -> None:
    # With a source of its own, the row no longer shows the original's pictures.
    kept = f"UPDATE characters SET loan = '{CLOSED}', source = '{CLOSED}', revision = revision + 1"
    change = kept if await _has_history(tx, person, key) else "DELETE FROM characters"
    await tx.execute(f"{change} WHERE owner = $1 AND base_key = $2", person, key)


async def _has_history(db: Reader, person: str, key: int) -> bool:
    rows = await db.fetch(
        f"SELECT 1 FROM banks WHERE character_key = $2 AND {OWN_CHATS}"
        " UNION ALL SELECT 1 FROM lines WHERE community = $1 AND character_key = $2 LIMIT 1",
        person,
        key,
    )
    return bool(rows)


def _bare(name: str, adult: bool) -> str:
    return json.dumps({"name": name, "adult": adult})
