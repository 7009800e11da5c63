"""The separate stories of each channel, running and archived."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.memory.scope import STORY
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, insert, placeholders
from emorag.core.storage.memory.hidden import SHOWN

# A story is hidden while it is imported or deleted, since that takes many transactions.
_ARRIVING, _LEAVING = -1, -2


@dataclass(frozen=True)
class Story:
    id: int
    conversation: str
    name: str
    started_at: float
    running: bool


def _story(row: Row) -> Story:
    return Story(row["id"], row["conversation"], row["name"], row["started_at"], row["running"] > 0)


async def told_in(db: Reader, conversations: Sequence[str]) -> list[Story]:
    """Oldest first."""
    query = f"SELECT * FROM stories WHERE conversation IN ({placeholders(conversations)})"
    rows = await db.fetch(f"{query} AND running >= 0 ORDER BY id", *conversations)
    return list(map(_story, rows))


async def in_community(db: Reader, community: str) -> list[Story]:
    rows = await db.fetch("SELECT * FROM stories WHERE community = $1", community)
    return list(map(_story, rows))


async def add(tx: Transaction, place: Place, author: str, name: str) -> Story:
    """It is hidden until it is `run`."""
    row = await insert(
        tx,
        "stories",
        community=place.community,
        conversation=place.conversation,
        author=author,
        name=name,
        started_at=time.time(),
        running=_ARRIVING,
    )
    return _story(row)


async def is_arriving(db: Reader, story: Story) -> bool:
    query = f"SELECT 1 FROM stories WHERE id = $1 AND conversation = $2 AND running = {_ARRIVING}"
    return bool(await db.fetch(query, story.id, story.conversation))


async def run(tx: Transaction, conversation: str, story_id: int | None) -> None:
    """Archives the conversation's running story."""
    await tx.execute(
        "UPDATE stories SET running = CASE WHEN id = $2 THEN 1 ELSE 0 END"
        f" WHERE conversation = $1 AND (running = 1 OR id = $2 AND running <> {_LEAVING})",
        conversation,
        story_id,
    )


async def hide(tx: Transaction, story_id: int) -> None:
    await tx.execute(f"UPDATE stories SET running = {_LEAVING} WHERE id = $1", story_id)


async def give_up(tx: Transaction, story_id: int) -> str | None:
    """Makes sure that a hidden story never appears. Returns its community, if it is hidden."""
    rows = await tx.fetch(
        f"UPDATE stories SET running = {_LEAVING} WHERE id = $1 AND running < 0"
        " RETURNING community",
        story_id,
    )
    return str(rows[0]["community"]) if rows else None


async def begin_scene_at(tx: Transaction, place: Place, line_id: int, scene: int) -> None:
    """Makes the imported scene with that number, and that first line, the present one."""
    query = "UPDATE scenes SET starts_after = $2 WHERE conversation = $1"
    await tx.execute(query, place.conversation, line_id - 1)
    within = "WHERE conversation = $1 AND scope = $3 AND scene = $4"
    for change in ("lines SET", "records SET edits = edits + 1,"):
        query = f"UPDATE {change} scene = $2 {within}"
        await tx.execute(query, place.conversation, line_id - 1, place.scope, scene)


async def contents(db: Reader, community: str, story_id: int) -> tuple[list[int], list[int]]:
    """The ids of its lines and memories, those of its private threads included."""
    ending = f"%{STORY}{story_id}"
    said = await db.fetch(
        "SELECT id FROM lines WHERE community = $1 AND scope LIKE $2", community, ending
    )
    remembered = await db.fetch(
        "SELECT id FROM memories WHERE (character_key, scope) IN"
        " (SELECT character_key, scope FROM banks WHERE scope LIKE $1)",
        ending,
    )
    return [row["id"] for row in said], [row["id"] for row in remembered]


async def rows_in(db: Reader, place: Place, scopes: Sequence[str]) -> dict[str, Sequence[Row]]:
    """The `lines`, `witnesses`, `memories` and `records` there, oldest first."""
    within = f"community = $1 AND scope IN ({placeholders(scopes, 2)})"
    values = (place.community, *scopes)
    return {
        "lines": await db.fetch(
            "SELECT id, speaker, text, author, said_at, turn, answers, persona, character_key,"
            f" conversation, scene, emotion, (conversation = ${len(values) + 1}"
            " AND id > COALESCE((SELECT starts_after"
            "  FROM scenes WHERE scenes.conversation = lines.conversation), 0)) AS in_scene"
            f" FROM lines WHERE {within} ORDER BY id",
            *values,
            place.conversation,
        ),
        "witnesses": await db.fetch(
            f"SELECT * FROM witnesses WHERE line_id IN (SELECT id FROM lines WHERE {within})",
            *values,
        ),
        "memories": await db.fetch(
            "SELECT id, character_key, text, speaker, reply, time, time_label, author, line_id,"
            " story, source_id, digest, pinned_for, emotion, rater, aimed_elsewhere"
            " FROM memories"
            " WHERE (character_key, scope) IN (SELECT character_key, scope FROM banks"
            f" WHERE scope IN ({placeholders(scopes)})) AND {SHOWN} ORDER BY id",
            *scopes,
        ),
        "records": await db.fetch(f"SELECT id FROM records WHERE {within}", *values),
    }


async def lines_outside(db: Reader, place: Place, scopes: Sequence[str]) -> int:
    """How many lines the place's story has in other scopes."""
    rows = await db.fetch(
        "SELECT COUNT(*) AS total FROM lines WHERE community = $1 AND scope LIKE $2"
        f" AND scope NOT IN ({placeholders(scopes, 3)})",
        place.community,
        f"%{STORY}{place.story}",
        *scopes,
    )
    return int(rows[0]["total"])


async def delete_records(tx: Transaction, story_id: int) -> None:
    """All that was written from its lines and memories."""
    for table in ("records", "reports", "assessments"):
        await tx.execute(f"DELETE FROM {table} WHERE scope LIKE $1", f"%{STORY}{story_id}")


async def delete(tx: Transaction, community: str, story_id: int) -> None:
    """Its lines and memories must have gone through `removal.changes`."""
    ending = f"%{STORY}{story_id}"
    for table in ("preferences", "persona_choices"):
        query = f"DELETE FROM {table} WHERE community = $1 AND place LIKE $2"
        await tx.execute(query, community, ending)
    await tx.execute("DELETE FROM stories WHERE id = $1", story_id)
