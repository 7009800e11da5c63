"""The transcript of each conversation."""

from collections.abc import Sequence

from emorag.core.arrays import Floats
from emorag.core.conversation.line import Line
from emorag.core.emotion.mood import Feeling
from emorag.core.memory.scope import Place
from emorag.core.storage.database import Reader, Row, Transaction, placeholders
from emorag.core.storage.memories import pack, unpack


async def add(
    tx: Transaction,
    place: Place,
    line: Line,
    witnesses: Sequence[int],
    answers: int | None = None,
    recall: str | None = None,
    emotion: Floats | None = None,
) -> int:
    rows = await tx.fetch(
        "INSERT INTO lines (conversation, scope, author, speaker, text, said_at, platform_id,"
        " character_key, answers, recall, emotion)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id",
        *(place.conversation, place.scope, line.author, line.speaker, line.text, line.said_at),
        *(line.platform_id, line.character_key, answers, recall),
        None if emotion is None else pack(emotion),
    )
    line_id = int(rows[0]["id"])
    await tx.execute_many(
        "INSERT INTO witnesses VALUES ($1, $2)", [(line_id, key) for key in witnesses]
    )
    return line_id


async def recent(db: Reader, place: Place, character: int, limit: int) -> list[Line]:
    """The current scene's last lines that the character was there for, oldest first."""
    rows = await db.fetch(
        "SELECT l.speaker, l.text, l.author, l.said_at, l.character_key, l.platform_id, l.id,"
        " (SELECT MAX(m.id) FROM memories m WHERE m.line_id = l.id AND m.character_key = $2)"
        " AS memory_id"
        " FROM lines l JOIN witnesses w ON w.line_id = l.id AND w.character_key = $2"
        " WHERE l.conversation = $1"
        " AND l.id > COALESCE((SELECT starts_after FROM scenes WHERE conversation = $1), 0)"
        f" AND l.scope IN ({placeholders(place.visible_scopes, 4)})"
        " ORDER BY l.id DESC LIMIT $3",
        place.conversation,
        character,
        limit,
        *place.visible_scopes,
    )
    return [Line(**{name: row[name] for name in Line.__annotations__}) for row in reversed(rows)]


async def feelings(db: Reader, place: Place, character: int, limit: int) -> list[Feeling]:
    """What the character felt in its last replies here, oldest first."""
    rows = await db.fetch(
        "SELECT said_at, emotion FROM lines"
        " WHERE conversation = $1 AND character_key = $2 AND emotion IS NOT NULL"
        f" AND scope IN ({placeholders(place.visible_scopes, 4)}) ORDER BY id DESC LIMIT $3",
        *(place.conversation, character, limit, *place.visible_scopes),
    )
    return [Feeling(row["said_at"], unpack(row["emotion"])) for row in reversed(rows)]


async def last_reply(db: Reader, place: Place) -> Row | None:
    rows = await db.fetch(
        "SELECT * FROM lines WHERE conversation = $1 AND recall IS NOT NULL"
        f" AND scope IN ({placeholders(place.visible_scopes, 2)}) ORDER BY id DESC LIMIT 1",
        place.conversation,
        *place.visible_scopes,
    )
    return rows[0] if rows else None


async def start_scene(tx: Transaction, conversation: str) -> None:
    await tx.execute(
        "INSERT INTO scenes (conversation, starts_after)"
        " VALUES ($1, (SELECT COALESCE(MAX(id), 0) FROM lines))"
        " ON CONFLICT (conversation) DO UPDATE SET starts_after = excluded.starts_after",
        conversation,
    )
