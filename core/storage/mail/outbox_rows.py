"""Messages on their way out, and which of them show each line."""

import json
import time
from collections.abc import Callable, Sequence

from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, fetch_in, placeholders
from emorag.core.storage.mail.inbox_rows import EXTRA, note, seen


async def post(
    tx: Transaction,
    place: Place,
    author: str,
    payloads: Sequence[str],
    line_id: int | None = None,
    held: bool = False,
) -> None:
    await tx.execute_many(
        "INSERT INTO outbox (conversation, community, author, line_id, queued_at, held, payload)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7)",
        [
            (place.conversation, place.community, author, line_id, time.time(), int(held), payload)
            for payload in payloads
        ],
    )


async def drop_reports(tx: Transaction, community: str) -> None:
    """Those that wait to be sent. They are nobody's turn, and so have no author."""
    await tx.execute("DELETE FROM outbox WHERE community = $1 AND author = ''", community)


async def release_held(tx: Transaction, conversation: str) -> None:
    await tx.execute("UPDATE outbox SET held = 0 WHERE conversation = $1", conversation)


async def replace_held(tx: Transaction, conversation: str, old: str, new: str) -> None:
    await tx.execute(
        "UPDATE outbox SET payload = $3 WHERE conversation = $1 AND held = 1 AND payload = $2",
        conversation,
        old,
        new,
    )


async def drop_held(tx: Transaction, conversation: str, payload: str) -> None:
    await tx.execute(
        "DELETE FROM outbox WHERE conversation = $1 AND held = 1 AND payload = $2",
        conversation,
        payload,
    )


async def unsent(db: Reader, conversation: str) -> Sequence[Row]:
    return await db.fetch(
        "SELECT * FROM outbox WHERE conversation = $1 AND held = 0 ORDER BY sequence LIMIT 2",
        conversation,
    )


async def is_queued(db: Reader, row: Row) -> bool:
    return bool(await db.fetch("SELECT 1 FROM outbox WHERE sequence = $1", row["sequence"]))


async def mark_sent(tx: Transaction, row: Row, message_id: str | None) -> None:
    await tx.execute("DELETE FROM outbox WHERE sequence = $1", row["sequence"])
    if message_id and row["line_id"]:
        await tx.execute(
            "INSERT INTO deliveries (message_id, line_id) SELECT $1, id FROM lines WHERE id = $2"
            " ON CONFLICT DO NOTHING",
            message_id,
            row["line_id"],
        )
    elif message_id:
        await note(tx, f"{message_id} sent")


async def was_sent(db: Reader, message_id: str) -> bool:
    """Whether one of the bot's messages is known to have come from a finished outbox row."""
    query = "SELECT 1 FROM deliveries WHERE message_id IN ($1, $2)"
    shows_line = await db.fetch(query, message_id, message_id + EXTRA)
    return bool(shows_line) or await seen(db, f"{message_id} sent")


async def messages_showing(db: Reader, line_ids: Sequence[int]) -> list[str]:
    rows = await db.fetch(
        f"SELECT message_id FROM deliveries WHERE line_id IN ({placeholders(line_ids)})"
        " ORDER BY line_id, sequence",
        *line_ids,
    )
    return [row["message_id"] for row in rows]


async def extras_beside(db: Reader, message_id: str) -> Sequence[Row]:
    """For the reply that a message shows: each extra's `message_id`, and the `community`."""
    return await db.fetch(
        "SELECT extra.message_id, l.community FROM deliveries d JOIN lines l ON l.id = d.line_id"
        " JOIN deliveries extra ON extra.line_id = d.line_id"
        " WHERE d.message_id = $1 AND extra.message_id LIKE $2",
        message_id,
        f"%{EXTRA}",
    )


async def withdraw(tx: Transaction, line_id: int) -> list[str]:
    """Parts a line from the messages that show it or wait to, and returns the former."""
    shown = await messages_showing(tx, [line_id])
    for table in ("deliveries", "outbox"):
        await tx.execute(f"DELETE FROM {table} WHERE line_id = $1", line_id)
    return shown


async def rewrite(
    tx: Transaction, line_ids: Sequence[int], change: Callable[[int, str], str]
) -> None:
    """`change` is given a line's id and the text of one message that shows it."""
    for row in await fetch_in(tx, "SELECT * FROM outbox WHERE line_id IN ($ids)", line_ids):
        parcel = json.loads(row["payload"])
        if not (message := parcel["message"]):
            continue
        had_text, message["text"] = message["text"], change(row["line_id"], message["text"])
        # Words cannot be taken out of sound.
        if message.get("voice") or (had_text and not message["text"]):
            await tx.execute("DELETE FROM outbox WHERE sequence = $1", row["sequence"])
        else:
            await tx.execute(
                "UPDATE outbox SET payload = $1 WHERE sequence = $2",
                json.dumps(parcel),
                row["sequence"],
            )
