"""The replies whose prompts can be shown, and the lines that those prompts held."""

from collections.abc import Sequence

from emorag.core.chronicle.line import Line
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, fetch_in, placeholders
from emorag.core.storage.story.backlogs import ALOUD
from emorag.core.storage.story.lines import from_row

_RECENT_LINES = 5000


async def reply(db: Reader, community: str, character: int, reply_id: int) -> Row | None:
    """Whatever its scope."""
    rows = await db.fetch(
        "SELECT * FROM lines WHERE id = $1 AND community = $2 AND character_key = $3"
        " AND recall IS NOT NULL",
        reply_id,
        community,
        character,
    )
    return rows[0] if rows else None


async def recent_replies(
    db: Reader, place: Place, character: int, whisperer: str, limit: int
) -> list[Line]:
    """The latest first."""
    scopes = place.known_scopes
    rows = await db.fetch(
        "SELECT * FROM lines WHERE id IN"
        " (SELECT id FROM lines WHERE community = $1 ORDER BY id DESC LIMIT $2)"
        " AND character_key = $3 AND recall IS NOT NULL"
        f" AND scope IN ({placeholders(scopes, 6)})"
        f" AND ({ALOUD} OR author = $4)"
        " ORDER BY id DESC LIMIT $5",
        place.community,
        _RECENT_LINES,
        character,
        whisperer,
        limit,
        *scopes,
    )
    return list(map(from_row, rows))


async def window(
    db: Reader, conversation: str, character: int, first: int, last: int
) -> Sequence[Row]:
    """The lines that the character witnessed in that range, after the one before it."""
    witnessed = (
        "SELECT l.* FROM lines l JOIN witnesses w ON w.line_id = l.id AND w.character_key = $2"
        " WHERE l.conversation = $1"
        " AND l.scene = COALESCE((SELECT scene FROM lines WHERE id = $4), l.scene)"
    )
    return await db.fetch(
        f"SELECT * FROM ({witnessed} AND l.id < $3 ORDER BY l.id DESC LIMIT 1) AS earlier"
        f" UNION ALL {witnessed} AND l.id BETWEEN $3 AND $4 ORDER BY id",
        conversation,
        character,
        first,
        last,
    )


async def by_id(db: Reader, ids: Sequence[int]) -> Sequence[Row]:
    return await fetch_in(db, "SELECT * FROM lines WHERE id IN ($ids)", ids)
