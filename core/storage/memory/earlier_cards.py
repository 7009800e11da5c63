"""The profiles and files that imports replaced, so that they can be put back."""

from collections.abc import Sequence

from emorag.core.storage.database import Reader, Row, Transaction

_OF = "character_key = (SELECT key FROM characters WHERE owner = $1 AND id = $2)"


async def keep(
    tx: Transaction, owner: str, character_id: str, replaced_by: str, newest_memory: int
) -> int:
    """Copies the character as it is now. The caller then saves it once."""
    (row,) = await tx.fetch(
        "INSERT INTO earlier_cards"
        " (character_key, profile, playable, source, bundle, folder, revision, next_revision,"
        "  replaced_by, newest_memory)"
        " SELECT key, profile, playable, source, bundle, folder, revision, revision + 1,"
        "  CAST($3 AS TEXT), CAST($4 AS BIGINT)"
        " FROM characters WHERE owner = $1 AND id = $2 RETURNING id, character_key",
        owner,
        character_id,
        replaced_by,
        newest_memory,
    )
    await tx.execute(
        "INSERT INTO earlier_assets SELECT CAST($1 AS BIGINT), path, data FROM assets"
        " WHERE character_key = $2",
        row["id"],
        row["character_key"],
    )
    return int(row["id"])


async def of(db: Reader, owner: str, character_id: str) -> Sequence[Row]:
    """The latest first."""
    query = f"SELECT * FROM earlier_cards WHERE {_OF} ORDER BY id DESC"
    return await db.fetch(query, owner, character_id)


async def assets(db: Reader, card: int) -> dict[str, bytes]:
    rows = await db.fetch("SELECT path, data FROM earlier_assets WHERE card_id = $1", card)
    return {row["path"]: row["data"] for row in rows}


async def take_back(tx: Transaction, card: int) -> None:
    """Call it once the card is saved again. That save is no edit of the card before it."""
    for row in await tx.fetch(
        "DELETE FROM earlier_cards WHERE id = $1 RETURNING character_key, revision", card
    ):
        await tx.execute(
            "UPDATE earlier_cards SET next_revision ="
            " (SELECT revision FROM characters WHERE key = $1)"
            " WHERE character_key = $1 AND next_revision = $2",
            row["character_key"],
            row["revision"],
        )


async def trim(tx: Transaction, owner: str, character_id: str, most: int) -> list[int]:
    """Returns the ids of those that went."""
    rows = await tx.fetch(
        f"DELETE FROM earlier_cards WHERE {_OF} AND id NOT IN"
        f" (SELECT id FROM earlier_cards WHERE {_OF} ORDER BY id DESC LIMIT $3) RETURNING id",
        owner,
        character_id,
        most,
    )
    return [row["id"] for row in rows]
