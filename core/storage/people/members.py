"""People's standing in a community, and the trail of admins' changes."""

import re
import time
from collections.abc import Collection, Sequence
from typing import Literal

from emorag.core.places.place import Person
from emorag.core.storage.database import Reader, Row, Transaction, placeholders

Standing = Literal["manager", "blocked"]


async def among(db: Reader, community: str, ids: Collection[str]) -> dict[str, Row]:
    rows = await db.fetch(
        f"SELECT * FROM members WHERE community = $1 AND member IN ({placeholders([*ids], 2)})",
        community,
        *ids,
    )
    return {row["member"]: row for row in rows}


async def set_standing(
    tx: Transaction, community: str, member: str, standing: Standing, on: bool
) -> None:
    await tx.execute(
        f"INSERT INTO members (community, member, {standing}) VALUES ($1, $2, $3)"
        f" ON CONFLICT (community, member) DO UPDATE SET {standing} = $3",
        community,
        member,
        int(on),
    )


async def having(db: Reader, community: str, standing: Standing) -> list[str]:
    rows = await db.fetch(
        f"SELECT member FROM members WHERE community = $1 AND {standing} = 1 ORDER BY member",
        community,
    )
    return [row["member"] for row in rows]


async def record_change(tx: Transaction, community: str, actor: Person, action: str) -> None:
    await tx.execute(
        "INSERT INTO audit (community, actor, actor_name, time, action)"
        " VALUES ($1, $2, $3, $4, $5)",
        community,
        actor.id,
        actor.name,
        time.time(),
        action,
    )


async def unname_in_audit(tx: Transaction, person: Person) -> None:
    """For the entries that are about the person, such as a block."""
    whole_id = re.compile(rf"\b{re.escape(person.id)}(?!\w)")
    rows = await tx.fetch("SELECT id, action FROM audit WHERE action LIKE $1", f"%{person.id}%")
    await tx.execute_many(
        "UPDATE audit SET action = $1 WHERE id = $2",
        [(whole_id.sub("someone who was erased", row["action"]), row["id"]) for row in rows],
    )


async def changes(
    db: Reader, community: str, limit: int, skip: int, before: int | None
) -> Sequence[Row]:
    return await db.fetch(
        "SELECT * FROM audit WHERE community = $1 AND id < $4 ORDER BY id DESC LIMIT $2 OFFSET $3",
        community,
        limit,
        skip,
        before or 2**62,
    )


async def name_in_audit(db: Reader, community: str, person: str) -> str | None:
    # Ordered by id, PostgreSQL may read the whole trail for someone who is not in it.
    rows = await db.fetch(
        "SELECT actor_name FROM audit WHERE actor = $1 AND community = $2"
        " ORDER BY time DESC LIMIT 1",
        person,
        community,
    )
    return str(rows[0]["actor_name"]) if rows else None
