"""A conversation's scenes, present and past, for the person who played them."""

from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.chronicle.line import Line
from emorag.core.memory.scope import story_of
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, fetch_in, placeholders
from emorag.core.storage.story.lines import SCENE_START, SELECTED, from_row

# A take that was not chosen has no witness.
_STANDS = "EXISTS (SELECT 1 FROM witnesses WHERE line_id = l.id)"
_READ = f"{SELECTED}, conversation, scene FROM lines l"
_OF_CHATS = "community = $1 AND SUBSTR(conversation, 1, LENGTH($2)) = $2"
_NO_END = 2**62


@dataclass(frozen=True)
class SceneId:
    conversation: str
    story: int | None
    number: int
    """The id that its lines start after. It is negative for a scene that was copied in."""

    @property
    def name(self) -> str:
        """Tells it from the other scenes of its conversation."""
        return f"{self.story or 0}.{self.number}"


def _scene_of(row: Row) -> SceneId:
    return SceneId(row["conversation"], story_of(row["scope"]), row["scene"])


async def present(db: Reader, place: Place) -> SceneId:
    (row,) = await db.fetch(f"SELECT {SCENE_START} AS number", place.conversation)
    return SceneId(place.conversation, place.story, row["number"])


async def holding(db: Reader, conversation: str, line_id: int) -> tuple[SceneId, Line] | None:
    query = f"SELECT {_READ} WHERE id = $1 AND conversation = $2 AND {_STANDS}"
    rows = await db.fetch(query, line_id, conversation)
    return (_scene_of(rows[0]), from_row(rows[0])) if rows else None


async def read(
    db: Reader,
    place: Place,
    number: int,
    limit: int,
    after: int | None = None,
    before: int = _NO_END,
) -> list[Line]:
    """The first lines after an id, or else the last ones before one. Whispers are among them."""
    rows = await db.fetch(
        f"SELECT {_READ} WHERE conversation = $1 AND scene = $2 AND id > $3 AND id < $4"
        f" AND scope IN ({placeholders(place.known_scopes, 6)}) AND {_STANDS}"
        f" ORDER BY id {'DESC' if after is None else 'ASC'} LIMIT $5",
        place.conversation,
        number,
        max(number, after or 0),
        before,
        limit,
        *place.known_scopes,
    )
    return sorted(map(from_row, rows), key=lambda line: line.id or 0)


async def line_ids(db: Reader, place: Place, number: int) -> list[int]:
    """Newest first."""
    rows = await db.fetch(
        "SELECT id FROM lines WHERE conversation = $1 AND scene = $2"
        f" AND scope IN ({placeholders(place.known_scopes, 3)}) ORDER BY id DESC",
        place.conversation,
        number,
        *place.known_scopes,
    )
    return [row["id"] for row in rows]


async def last_lines(db: Reader, community: str, prefix: str) -> dict[SceneId, Line]:
    """Of each scene in the conversations that start with the prefix, the latest first."""
    rows = await db.fetch(
        f"SELECT {_READ} WHERE id IN (SELECT MAX(id) FROM lines l WHERE {_OF_CHATS} AND {_STANDS}"
        " GROUP BY conversation, scope, scene) ORDER BY id DESC",
        community,
        prefix,
    )
    found: dict[SceneId, Line] = {}
    for row in rows:
        found.setdefault(_scene_of(row), from_row(row))
    return found


async def witnesses_at(db: Reader, place: Place, number: int, line_id: int) -> list[int]:
    """Who was present when that line was said. A whisper's one witness does not tell that."""
    rows = await db.fetch(
        "SELECT character_key FROM witnesses WHERE line_id = $1 OR line_id = (SELECT MAX(id)"
        " FROM lines l WHERE conversation = $2 AND scene = $3 AND id > $3 AND id <= $1"
        f" AND scope = $4 AND {_STANDS})",
        line_id,
        place.conversation,
        number,
        place.scope,
    )
    return sorted({row["character_key"] for row in rows})


async def whispered_to(db: Reader, whispers: Sequence[int]) -> dict[int, int]:
    """The key of the one witness of each."""
    query = "SELECT line_id, character_key FROM witnesses WHERE line_id IN ($ids)"
    return {row["line_id"]: row["character_key"] for row in await fetch_in(db, query, whispers)}


async def said_before(
    db: Reader, community: str, prefix: str, before: int | None, limit: int
) -> list[tuple[SceneId, Line]]:
    """The latest lines of those conversations, newest first."""
    rows = await db.fetch(
        f"SELECT {_READ} WHERE {_OF_CHATS} AND id < $3 AND {_STANDS} ORDER BY id DESC LIMIT $4",
        community,
        prefix,
        before or _NO_END,
        limit,
    )
    return [(_scene_of(row), from_row(row)) for row in rows]


async def recalls(db: Reader, ids: Sequence[int]) -> dict[int, str]:
    query = "SELECT id, recall FROM lines WHERE id IN ($ids) AND recall IS NOT NULL"
    return {row["id"]: row["recall"] for row in await fetch_in(db, query, ids)}


async def drop_conversation(tx: Transaction, conversation: str) -> None:
    """What is left of one whose lines have all gone."""
    for table in ("scenes", "backlogs", "asides", "initiatives"):
        await tx.execute(f"DELETE FROM {table} WHERE conversation = $1", conversation)
    for table in ("preferences", "persona_choices"):
        await tx.execute(f"DELETE FROM {table} WHERE place = $1", conversation)
