"""Links, log-ins and keys. Only a digest of each secret is stored."""

import hashlib
import secrets
import time
from dataclasses import dataclass

from emorag.core.places.place import Person
from emorag.core.storage.database import Reader, Row, Transaction, insert

_LIVE = "(expires_at IS NULL OR expires_at > $1)"


@dataclass(frozen=True)
class Credential:
    kind: str
    person: Person
    is_owner: bool
    asked_in: str
    """The community in which it was asked for."""
    label: str = ""
    expires_at: float | None = None
    made_at: float = 0
    id: int = 0


def _credential(row: Row) -> Credential:
    return Credential(
        row["kind"],
        Person(row["person"], row["name"], remote=True),
        bool(row["is_owner"]),
        row["asked_in"],
        row["label"],
        row["expires_at"],
        row["made_at"],
        row["id"],
    )


def _digest(secret: str) -> str:
    """A secret is too random to be guessed from its digest, so a fast one will do."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


async def add(tx: Transaction, new: Credential, secret: str = "") -> str:
    """Returns the secret, which is 32 random bytes unless one is given."""
    # Hex has no sign that a chat could take for formatting.
    secret = secret or secrets.token_hex(32)
    await insert(
        tx,
        "credentials",
        digest=_digest(secret),
        kind=new.kind,
        person=new.person.id,
        name=new.person.name,
        is_owner=int(new.is_owner),
        asked_in=new.asked_in,
        label=new.label,
        made_at=time.time(),
        expires_at=new.expires_at,
    )
    return secret


async def find(db: Reader, kind: str, secret: str) -> Credential | None:
    rows = await db.fetch(
        f"SELECT * FROM credentials WHERE {_LIVE} AND kind = $2 AND digest = $3",
        time.time(),
        kind,
        _digest(secret),
    )
    return _credential(rows[0]) if rows else None


async def spend(tx: Transaction, kind: str, secret: str) -> Credential | None:
    """Of two who present the same secret, only one gets it."""
    rows = await tx.fetch(
        f"DELETE FROM credentials WHERE {_LIVE} AND kind = $2 AND digest = $3 RETURNING *",
        time.time(),
        kind,
        _digest(secret),
    )
    return _credential(rows[0]) if rows else None


async def held_by(db: Reader, person: str) -> list[Credential]:
    """Newest first."""
    query = f"SELECT * FROM credentials WHERE {_LIVE} AND person = $2 ORDER BY id DESC"
    return list(map(_credential, await db.fetch(query, time.time(), person)))


async def of_kind(db: Reader, kind: str, person: str | None) -> list[Credential]:
    """Newest first. None stands for everyone."""
    if person:
        return [each for each in await held_by(db, person) if each.kind == kind]
    query = f"SELECT * FROM credentials WHERE {_LIVE} AND kind = $2 ORDER BY id DESC"
    return list(map(_credential, await db.fetch(query, time.time(), kind)))


async def remove(tx: Transaction, gone: list[Credential]) -> None:
    await tx.execute_many("DELETE FROM credentials WHERE id = $1", [(each.id,) for each in gone])


async def prune(tx: Transaction) -> None:
    await tx.execute("DELETE FROM credentials WHERE expires_at <= $1", time.time())
