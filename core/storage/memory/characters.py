"""Characters' profiles and the files that came with them."""

from collections.abc import Mapping, Sequence

from emorag.core.cast.character import EVERYWHERE, OPEN
from emorag.core.storage.database import Reader, Row, Transaction, fetch_in

# An edited copy of a shared character has the original's files, until it has a source of its own.
_HOLDER = "CASE WHEN c.source IS NULL THEN COALESCE(c.base_key, c.key) ELSE c.key END"
_ASSETS = (
    f"FROM characters c JOIN assets a ON a.character_key = {_HOLDER}"
    " WHERE c.owner = $1 AND c.id = $2"
)


async def available(db: Reader, community: str, only: str | None = None) -> Sequence[Row]:
    """One row per id, without the profile. A community's own character hides a shared one."""
    wanted = () if only is None else (only,)
    rows = await db.fetch(
        "SELECT key, base_key, owner, id, name, bundle, source, folder, revision, loan"
        f" FROM characters WHERE owner IN ($1, $2) {'AND id = $3' * len(wanted)}"
        " ORDER BY id, owner",
        EVERYWHERE,
        community,
        *wanted,
    )
    return list({row["id"]: row for row in rows}.values())


async def hiding(db: Reader, character_id: str, owners: Sequence[str]) -> Sequence[Row]:
    """Those owners' characters that have the id of a shared one."""
    return await fetch_in(
        db,
        "SELECT c.key, c.base_key, c.owner, c.revision, c.loan FROM characters c"
        " JOIN characters s ON s.id = c.id AND s.owner = $1 AND s.key <> c.key"
        " WHERE c.id = $2 AND c.owner IN ($ids) ORDER BY c.owner",
        owners,
        EVERYWHERE,
        character_id,
    )


async def summaries(db: Reader, keys: Sequence[int]) -> list[Row]:
    """A row has a `summary`, or else a `profile`. An open loan has that of its original."""
    return await fetch_in(
        db,
        "SELECT c.key, c.base_key, c.owner, c.id, c.revision, c.loan, p.summary,"
        " CASE WHEN p.summary IS NULL THEN COALESCE(p.playable, p.profile) END AS profile"
        " FROM characters c JOIN characters p"
        f" ON p.key = CASE WHEN c.loan = '{OPEN}' THEN c.base_key ELSE c.key END"
        " WHERE c.key IN ($ids)",
        keys,
    )


async def last_spoke(db: Reader, community: str) -> dict[int, int]:
    """The id of each character's latest line there, by its key."""
    rows = await db.fetch(
        "SELECT character_key, MAX(id) AS id FROM lines"
        " WHERE community = $1 AND character_key IS NOT NULL GROUP BY character_key",
        community,
    )
    return {row["character_key"]: row["id"] for row in rows}


async def lacking_file(db: Reader, character_id: str, name: str, path: str) -> Sequence[Row]:
    """The shared character with that id and name, and those of its copies with their own files."""
    return await db.fetch(
        "SELECT c.key, c.owner, c.profile FROM characters s"
        " JOIN characters c ON c.key = s.key"
        " OR (c.base_key = s.key AND c.source IS NOT NULL AND c.loan IS NULL)"
        " WHERE s.owner = $1 AND s.id = $2 AND s.name = $3 AND c.name = $3"
        " AND NOT EXISTS (SELECT 1 FROM assets WHERE character_key = c.key AND path = $4)",
        EVERYWHERE,
        character_id,
        name,
        path,
    )


async def add_file(tx: Transaction, key: int, path: str, data: bytes) -> None:
    """A file that is there already stays. It is no edit of the character."""
    await tx.execute(
        "INSERT INTO assets VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", key, path, data
    )


async def load(db: Reader, key: int) -> Row | None:
    rows = await db.fetch(
        "SELECT c.*, b.revision AS base_revision FROM characters c"
        " LEFT JOIN characters b ON b.key = c.base_key WHERE c.key = $1",
        key,
    )
    return rows[0] if rows else None


async def owner_of(db: Reader, key: int) -> str:
    rows = await db.fetch("SELECT owner FROM characters WHERE key = $1", key)
    return str(rows[0]["owner"]) if rows else EVERYWHERE


async def copied_from(db: Reader, owner: str, character_id: str) -> str | None:
    """The shared profile that a community's copy started from."""
    query = "SELECT copied_from FROM characters WHERE owner = $1 AND id = $2"
    rows = await db.fetch(query, owner, character_id)
    return rows[0]["copied_from"] if rows else None


async def save(
    tx: Transaction,
    owner: str,
    character_id: str,
    name: str,
    profile: str,
    base_key: int | None,
    playable: str | None = None,
    summary: str | None = None,
) -> Row:
    """`base_key` counts only when the row is new. Gives the row's `key` and `base_key`."""
    rows = await tx.fetch(
        "INSERT INTO characters"
        " (owner, id, name, profile, playable, summary, base_key, copied_from)"
        " VALUES ($1, $2, $3, $4, $6, $7, $5, (SELECT profile FROM characters WHERE key = $5))"
        " ON CONFLICT (owner, id) DO UPDATE SET name = $3, profile = $4, playable = $6,"
        " summary = $7, bundle = NULL, loan = NULL, revision = characters.revision + 1"
        " RETURNING key, base_key",
        owner,
        character_id,
        name,
        profile,
        base_key,
        playable,
        summary,
    )
    return rows[0]


async def set_source(
    tx: Transaction, key: int, source: str | None, bundle: str | None, files: Mapping[str, bytes]
) -> None:
    await tx.execute(
        "UPDATE characters SET source = $1, bundle = $2 WHERE key = $3", source, bundle, key
    )
    await tx.execute("DELETE FROM assets WHERE character_key = $1", key)
    await tx.execute_many(
        "INSERT INTO assets VALUES ($1, $2, $3)", [(key, *file) for file in files.items()]
    )


async def set_folder(tx: Transaction, key: int, folder: str | None) -> None:
    await tx.execute("UPDATE characters SET folder = $1 WHERE key = $2", folder, key)


async def hand_over(tx: Transaction, key: int, owner: str) -> None:
    await tx.execute("UPDATE characters SET owner = $1 WHERE key = $2", owner, key)


async def assets(db: Reader, owner: str, character_id: str) -> dict[str, bytes]:
    rows = await db.fetch(f"SELECT a.path, a.data {_ASSETS}", owner, character_id)
    return {row["path"]: row["data"] for row in rows}


async def asset_paths(db: Reader, owner: str, character_id: str) -> list[str]:
    return [row["path"] for row in await db.fetch(f"SELECT a.path {_ASSETS}", owner, character_id)]


async def asset(db: Reader, owner: str, character_id: str, path: str) -> bytes | None:
    rows = await db.fetch(f"SELECT a.data {_ASSETS} AND a.path = $3", owner, character_id, path)
    return bytes(rows[0]["data"]) if rows else None


async def assets_version(db: Reader, owner: str, character_id: str) -> tuple[int, ...]:
    """It changes whenever the character or its files do."""
    rows = await db.fetch(
        "SELECT c.key, c.revision, h.revision AS of_holder FROM characters c"
        f" JOIN characters h ON h.key = {_HOLDER} WHERE c.owner = $1 AND c.id = $2",
        owner,
        character_id,
    )
    return tuple(row[name] for row in rows for name in ("key", "revision", "of_holder"))


async def remove(tx: Transaction, owner: str, character_id: str) -> None:
    await tx.execute("DELETE FROM characters WHERE owner = $1 AND id = $2", owner, character_id)


async def remove_all(tx: Transaction, owner: str) -> None:
    await tx.execute("DELETE FROM characters WHERE owner = $1", owner)
