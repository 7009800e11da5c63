"""Who has erased their data or opted out, and when.

The database holds what it has applied. A file in the data folder holds the same, and outlives a
restore, so whatever is only in the file has yet to be applied.
"""

import json
import logging
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import TypeAdapter, ValidationError

from emorag.core.errors import StorageError
from emorag.core.storage.database import Reader, Transaction

log = logging.getLogger(__name__)

Kind: TypeAlias = Literal["erased", "opted out", "opted in"]
FILE = "withdrawals.jsonl"


@dataclass(frozen=True)
class Withdrawal:
    person: str
    kind: Kind
    time: float


_LINE = TypeAdapter(Withdrawal)


async def note(tx: Transaction, new: Withdrawal) -> None:
    await tx.execute(
        "INSERT INTO withdrawals VALUES ($1, $2, $3) ON CONFLICT (person, kind)"
        " DO UPDATE SET time = $3 WHERE withdrawals.time < $3",
        new.person,
        new.kind,
        new.time,
    )


async def latest(db: Reader, person: str, *kinds: Kind) -> float:
    """The time of the person's last withdrawal of these kinds, or -1."""
    rows = await db.fetch("SELECT kind, time FROM withdrawals WHERE person = $1", person)
    return max((float(row["time"]) for row in rows if row["kind"] in kinds), default=-1)


async def applied(db: Reader) -> list[Withdrawal]:
    rows = await db.fetch("SELECT person, kind, time FROM withdrawals")
    return [Withdrawal(row["person"], row["kind"], row["time"]) for row in rows]


def missing(wanted: Iterable[Withdrawal], known: Iterable[Withdrawal]) -> list[Withdrawal]:
    """Those of `wanted` that are later than any known of that person and kind, oldest first."""
    times = {(each.person, each.kind): each.time for each in _oldest_first(known)}
    return [
        each
        for each in _oldest_first(wanted)
        if each.time > times.get((each.person, each.kind), -1)
    ]


def read_file(home: Path) -> list[Withdrawal]:
    path, found = home / FILE, []
    try:
        lines = path.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StorageError(f"Cannot read who has erased their data: {error}.") from error
    for number, line in enumerate(lines, start=1):
        try:
            found += [_LINE.validate_json(line)] if line.strip() else []
        except ValidationError:
            log.warning("Line %d of %s is damaged, and is left out.", number, path)
    return found


def add_to_file(home: Path, withdrawals: Collection[Withdrawal]) -> None:
    """Adds those that it lacks. It only appends, so several processes can share the file."""
    if not (new := missing(withdrawals, read_file(home))):
        return
    # Each starts a line of its own, because a full disk may have cut the last one short.
    text = "".join(f"\n{json.dumps(vars(each))}" for each in new)
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
        (home / FILE).touch(0o600)
        with (home / FILE).open("ab") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise StorageError(f"Cannot write {home / FILE}: {error.strerror}.") from error


def _oldest_first(withdrawals: Iterable[Withdrawal]) -> list[Withdrawal]:
    return sorted(withdrawals, key=lambda each: each.time)
