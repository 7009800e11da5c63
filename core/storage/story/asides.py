"""The asides of each conversation's latest turn, and those that wait for its next reply."""

import time
from collections.abc import Sequence
from dataclasses import fields
from typing import NamedTuple

from emorag.core.chronicle.line import Aside
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Transaction, fetch_in, placeholders

KEEP_SECONDS = 24 * 3600
MOST_WAITING = 3
# Guidance that nobody has played on from is stale long before that.
_WAITS_SECONDS = 3600
# People ask about a forward in their next message or two.
_FORWARD_LASTS_LINES = 4


class Kept(NamedTuple):
    aside: Aside
    turn: str
    waits: bool
    """Whether it is for the next reply."""
    is_recent_forward: bool


async def kept_in(db: Reader, place: Place) -> list[Kept]:
    rows = await db.fetch(
        "SELECT *, kind = 'forward' AND message_id IN"
        " (SELECT platform_id FROM (SELECT platform_id, scope FROM lines WHERE conversation = $1"
        " ORDER BY id DESC LIMIT $2) AS latest WHERE scope = $3) AS is_recent"
        " FROM asides WHERE conversation = $1 ORDER BY id",
        place.conversation,
        _FORWARD_LASTS_LINES,
        place.scope,
    )
    return [
        Kept(
            Aside(*(row[field.name] for field in fields(Aside))),
            row["turn"],
            waits=not row["turn"] and row["given_at"] > time.time() - _WAITS_SECONDS,
            is_recent_forward=bool(row["is_recent"]),
        )
        for row in rows
    ]


async def existing(db: Reader, ids: Sequence[int]) -> set[int]:
    query = f"SELECT id FROM asides WHERE id IN ({placeholders(ids)})"
    return {row["id"] for row in await db.fetch(query, *ids)} if ids else set()


async def add_waiting(tx: Transaction, place: Place, aside: Aside) -> None:
    await _add(tx, place, "", [aside])
    await tx.execute(
        "DELETE FROM asides WHERE conversation = $1 AND turn = '' AND id NOT IN"
        " (SELECT id FROM asides WHERE conversation = $1 AND turn = '' ORDER BY id DESC LIMIT $2)",
        place.conversation,
        MOST_WAITING,
    )


async def keep_for(tx: Transaction, place: Place, turn: str, used: Sequence[Aside]) -> None:
    """Keeps them for the turn's other replies and takes, and drops those of earlier turns."""
    if ids := [aside.id for aside in used if aside.id]:
        query = f"UPDATE asides SET turn = $1 WHERE id IN ({placeholders(ids, 2)})"
        await tx.execute(query, turn, *ids)
    if new := [aside for aside in used if not aside.id and aside.holds_for_the_turn]:
        await _add(tx, place, turn, new)
    await tx.execute(
        "DELETE FROM asides WHERE conversation = $1 AND turn NOT IN ('', $2)",
        place.conversation,
        turn,
    )


async def _add(tx: Transaction, place: Place, turn: str, new: Sequence[Aside]) -> None:
    await tx.execute_many(
        "INSERT INTO asides (conversation, community, turn, given_at, kind, author, speaker, text,"
        " message_id, line_id)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, (SELECT id FROM lines WHERE id = $10))",
        [
            (
                place.conversation,
                place.community,
                turn,
                time.time(),
                each.kind,
                each.author,
                each.speaker,
                each.text,
                each.message_id,
                each.line_id,
            )
            for each in new
        ],
    )


async def drop_from_message(tx: Transaction, message_id: str) -> None:
    await tx.execute("DELETE FROM asides WHERE message_id = $1", message_id)


async def drop_quoting(tx: Transaction, line_ids: Sequence[int]) -> None:
    await fetch_in(tx, "DELETE FROM asides WHERE line_id IN ($ids)", line_ids)


async def drop_sent_with(tx: Transaction, line_ids: Sequence[int]) -> None:
    """Such as the words of a forward, whose line only says that there was one."""
    sent = "SELECT platform_id FROM lines WHERE id IN ($ids)"
    await fetch_in(tx, f"DELETE FROM asides WHERE message_id IN ({sent})", line_ids)


async def prune(tx: Transaction) -> None:
    await tx.execute("DELETE FROM asides WHERE given_at < $1", time.time() - KEEP_SECONDS)
