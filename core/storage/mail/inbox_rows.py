"""Messages on their way in, kept so that a restart loses none."""

import time
from collections.abc import Sequence

from emorag.core.storage.database import Reader, Row, Transaction, Writer, pages, placeholders

# Platforms stop redelivering after a day.
KEEP_SECONDS = 3 * 24 * 3600
""""""


# A voice note or sticker is recorded with this after its id. It goes when its reply goes, but it
# is never edited, and deleting it does not take the reply out of the story.
EXTRA = " extra"


async def seen(db: Reader, platform_id: str) -> bool:
    return bool(await db.fetch("SELECT 1 FROM inbox WHERE platform_id = $1", platform_id))


async def accepted(db: Reader, platform_id: str) -> bool:
    """As `seen`, without what was only noted."""
    query = "SELECT 1 FROM inbox WHERE platform_id = $1 AND conversation <> ''"
    return bool(await db.fetch(query, platform_id))


async def accept(
    db: Writer,
    platform_id: str,
    conversation: str,
    author: str,
    payload: str | None,
    noting: Sequence[str] = (),
) -> int | None:
    """Stores an event. Returns its place in the queue, or None if it was stored before."""
    notes = "".join(f", (${6 + at}, '', '', $4, NULL)" for at in range(len(noting)))
    rows = await db.write(
        "INSERT INTO inbox (platform_id, conversation, author, received_at, payload)"
        f" VALUES ($1, $2, $3, $4, $5){notes}"
        " ON CONFLICT DO NOTHING RETURNING platform_id, sequence",
        platform_id,
        conversation,
        author,
        time.time(),
        payload,
        *noting,
    )
    return next((row["sequence"] for row in rows if row["platform_id"] == platform_id), None)


async def note(db: Writer, key: str) -> bool:
    """Makes `seen` true of something that is in no queue. Returns False if it was already."""
    return await accept(db, key, "", "", None) is not None


def notes_on(message_id: str, is_posted: bool, edited_at: str | None) -> list[str]:
    """The line of a command has an id too, and its absence from history is no deletion."""
    posted = [f"{message_id} posted"] if is_posted else []
    return [*posted, f"{message_id} edited {edited_at}"] if edited_at else posted


async def knows_edit(db: Reader, message_id: str, edited_at: str) -> bool:
    return await seen(db, f"{message_id} edited {edited_at}")


async def kept_messages(
    db: Reader, conversations: Sequence[str], limit: int
) -> dict[str, list[str]]:
    """By conversation, the latest messages that wait or show a line, people's and the bot's."""
    kept = {}
    for page in pages(conversations):
        query = (
            f"SELECT DISTINCT conversation FROM inbox WHERE conversation IN ({placeholders(page)})"
        )
        for used in await db.fetch(query, *page):
            rows = await db.fetch(
                "WITH latest AS (SELECT id, platform_id, said_at FROM lines WHERE conversation = $1"
                " ORDER BY id DESC LIMIT $2), people AS (SELECT platform_id FROM latest UNION"
                " SELECT platform_id FROM inbox WHERE conversation = $1 AND payload IS NOT NULL)"
                " SELECT p.platform_id FROM people p"
                " JOIN inbox i ON i.platform_id = p.platform_id || ' posted' UNION ALL"
                " SELECT d.message_id FROM latest l JOIN deliveries d ON d.line_id = l.id"
                " WHERE l.said_at > $3 AND d.message_id NOT LIKE $4",
                used["conversation"],
                limit,
                time.time() - KEEP_SECONDS,
                f"%{EXTRA}",
            )
            if rows:
                kept[used["conversation"]] = [row["platform_id"] for row in rows]
    return kept


async def waiting(db: Reader, conversation: str, limit: int) -> Sequence[Row]:
    """From the oldest unhandled message on, with any commands in between."""
    return await db.fetch(
        "SELECT * FROM inbox WHERE conversation = $1 AND sequence >="
        " (SELECT MIN(sequence) FROM inbox WHERE conversation = $1 AND payload IS NOT NULL)"
        " ORDER BY sequence LIMIT $2",
        conversation,
        limit,
    )


async def unfinished(db: Reader, platform: str) -> dict[str, int]:
    """Conversations with something to handle or send, and how far their queue reaches."""
    rows = await db.fetch(
        "SELECT conversation, MAX(sequence) AS last FROM ("
        " SELECT conversation, sequence FROM inbox WHERE payload IS NOT NULL"
        " UNION ALL SELECT conversation, 0 FROM outbox"
        ") AS work WHERE conversation LIKE $1 GROUP BY conversation",
        f"{platform}:%",
    )
    return {row["conversation"]: row["last"] for row in rows}


async def finish(tx: Transaction, sequences: Sequence[int]) -> bool:
    """Marks events as handled. Returns False if any was handled or erased already."""
    rows = await tx.fetch(
        f"UPDATE inbox SET payload = NULL WHERE sequence IN ({placeholders(sequences)})"
        " AND payload IS NOT NULL RETURNING sequence",
        *sequences,
    )
    return len(rows) == len(sequences)


async def amend(tx: Transaction, sequence: int, payload: str) -> None:
    """Does nothing to an event that was handled or erased meanwhile."""
    query = "UPDATE inbox SET payload = $2 WHERE sequence = $1 AND payload IS NOT NULL"
    await tx.execute(query, sequence, payload)


async def cancel(tx: Transaction, platform_id: str) -> bool:
    """Takes a message out of the queue. Returns False if it was not waiting there."""
    rows = await tx.fetch(
        "UPDATE inbox SET payload = NULL WHERE platform_id = $1 AND payload IS NOT NULL"
        " RETURNING sequence",
        platform_id,
    )
    return bool(rows)


async def author_of(db: Reader, platform_id: str) -> str | None:
    rows = await db.fetch("SELECT author FROM inbox WHERE platform_id = $1", platform_id)
    return (rows[0]["author"] or None) if rows else None


async def latest(db: Reader, conversation: str, limit: int) -> Sequence[Row]:
    """People's latest messages: each with its `payload`, or its line's names and `text`."""
    return await db.fetch(
        "SELECT i.platform_id, i.author, i.payload, l.speaker, l.persona, l.text,"
        " p.sequence AS posted FROM inbox i"
        " LEFT JOIN inbox p ON p.platform_id = i.platform_id || ' posted'"
        " LEFT JOIN lines l ON l.platform_id = i.platform_id"
        " WHERE i.conversation = $1 AND i.author <> '' ORDER BY i.sequence DESC LIMIT $2",
        conversation,
        limit,
    )


async def prune(tx: Transaction) -> None:
    await tx.execute(
        "DELETE FROM inbox WHERE received_at < $1"
        " AND (payload IS NULL OR conversation LIKE 'terminal:%' OR conversation LIKE 'web:%')",
        time.time() - KEEP_SECONDS,
    )


async def private_chats(db: Reader, platform: str, limit: int) -> list[str]:
    """Those with stored lines or a waiting message, the latest first."""
    rows = await db.fetch(
        "SELECT conversation FROM ("
        " SELECT conversation, said_at AS used_at FROM lines WHERE scope LIKE $1 UNION ALL"
        " SELECT conversation, received_at FROM inbox WHERE payload IS NOT NULL"
        " AND payload LIKE $2 AND conversation LIKE $3"
        ") AS used GROUP BY conversation ORDER BY MAX(used_at) DESC LIMIT $4",
        f"private:{platform}:%",
        '%"private":true%',
        f"{platform}:%",
        limit,
    )
    return [row["conversation"] for row in rows]
