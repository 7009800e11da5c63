"""Characters' profiles."""

from collections.abc import Sequence

from emorag.core.cast.character import EVERYWHERE, Profile
from emorag.core.storage.database import Reader, Row, Transaction


async def available(db: Reader, community: str) -> Sequence[Row]:
    """One row per id, without the profile. A community's own character hides a shared one."""
    rows = await db.fetch(
        "SELECT key, owner, id, name, bundle, revision FROM characters"
        " WHERE owner IN ($1, $2) ORDER BY id, owner",
        EVERYWHERE,
        community,
    )
    return list({row["id"]: row for row in rows}.values())


async def load(db: Reader, key: int) -> Row | None:
    rows = await db.fetch("SELECT * FROM characters WHERE key = $1", key)
    return rows[0] if rows else None


async def save(
    tx: Transaction, owner: str, character_id: str, profile: Profile, bundle: str | None = None
) -> int:
    rows = await tx.fetch(
        "INSERT INTO characters (owner, id, name, profile, bundle) VALUES ($1, $2, $3, $4, $5)"
        " ON CONFLICT (owner, id) DO UPDATE"
        " SET name = $3, profile = $4, bundle = $5, revision = characters.revision + 1"
        " RETURNING key",
        owner,
        character_id,
        profile.name,
        profile.model_dump_json(exclude_defaults=True),
        bundle,
    )
    return int(rows[0]["key"])
