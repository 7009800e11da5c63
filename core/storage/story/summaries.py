"""Each character's running summary of a long scene, in all its versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, pages, placeholders
from emorag.core.storage.tables import IN_COMMUNITY

_SCENE = "COALESCE((SELECT starts_after FROM scenes WHERE conversation = {}), 0)"


@dataclass(frozen=True)
class Summary:
    text: str = ""
    through_line: int = 0
    id: int = 0
    outdated: bool = False
    """Whether a line has changed or gone since it was written."""


async def of(db: Reader, place: Place, character: int, outdated_too: bool = True) -> Summary:
    """The version that reaches furthest into the present scene."""
    rows = await db.fetch(
        "SELECT * FROM summaries WHERE conversation = $1 AND character_key = $2"
        f" AND scene = {_SCENE.format('$1')} AND outdated <= $3"
        f" AND scope IN ({placeholders(place.visible_scopes, 4)})"
        " ORDER BY through_line DESC, id DESC LIMIT 1",
        place.conversation,
        character,
        int(outdated_too),
        *place.visible_scopes,
    )
    found = (Summary(r["text"], r["through_line"], r["id"], bool(r["outdated"])) for r in rows)
    return next(found, Summary())


async def add(
    tx: Transaction, place: Place, character: int, summary: Summary, scene: int | None = None
) -> int:
    rows = await tx.fetch(
        "INSERT INTO summaries (conversation, character_key, scope, through_line, text, outdated,"
        f" scene) VALUES ($1, $2, $3, $4, $5, $6, COALESCE($7, {_SCENE.format('$1')}))"
        " RETURNING id",
        place.conversation,
        character,
        place.scope,
        summary.through_line,
        summary.text,
        int(summary.outdated),
        scene,
    )
    return int(rows[0]["id"])


async def outdate(tx: Transaction, ids: Sequence[int]) -> list[int]:
    """Marks them and their later versions. Returns the latest of each scene."""
    marked: dict[int, Row] = {}
    for number in ids:
        if number not in marked:
            rows = await tx.fetch(
                "UPDATE summaries SET outdated = 1 WHERE (conversation, character_key, scene) ="
                " (SELECT conversation, character_key, scene FROM summaries WHERE id = $1)"
                " AND through_line >= (SELECT through_line FROM summaries WHERE id = $1)"
                " RETURNING id, conversation, character_key, scene, through_line",
                number,
            )
            marked |= {row["id"]: row for row in rows}
    in_order = sorted(marked.values(), key=lambda row: (row["through_line"], row["id"]))
    latest = {(row["conversation"], row["character_key"], row["scene"]): row for row in in_order}
    return [row["id"] for row in latest.values()]


async def superseded(db: Reader, community: str) -> list[int]:
    """The outdated ones that no prompt can use, oldest first."""
    rows = await db.fetch(
        f"SELECT id FROM summaries s WHERE outdated = 1 AND {IN_COMMUNITY}"
        f" AND (scene <> {_SCENE.format('s.conversation')} OR EXISTS (SELECT 1 FROM summaries later"
        "  WHERE (later.conversation, later.character_key, later.scene)"
        "  = (s.conversation, s.character_key, s.scene) AND later.through_line >= s.through_line"
        "  AND later.id > s.id)) ORDER BY id",
        community,
    )
    return [row["id"] for row in rows]


async def outdated_at(db: Reader, place: Place, character: int) -> dict[int, int]:
    """The last line of each, by its id."""
    rows = await db.fetch(
        "SELECT id, through_line FROM summaries"
        " WHERE conversation = $1 AND character_key = $2 AND scope = $3 AND outdated = 1",
        place.conversation,
        character,
        place.scope,
    )
    return {row["id"]: row["through_line"] for row in rows}


async def waiting_for_rework(db: Reader, community: str) -> Sequence[Row]:
    """Each `conversation`, `character_key` and `scope` with an outdated summary or note."""
    select = "SELECT conversation, character_key, scope FROM"
    return await db.fetch(
        f"{select} notes WHERE outdated = 1 AND community = $1"
        f" UNION {select} summaries WHERE outdated = 1 AND {IN_COMMUNITY}",
        community,
    )


async def rewrite(tx: Transaction, texts: Mapping[int, str]) -> None:
    if texts:
        await tx.execute_many("UPDATE summaries SET text = $2 WHERE id = $1", list(texts.items()))


async def delete(tx: Transaction, ids: Sequence[int]) -> None:
    for page in pages(ids):
        await tx.execute(f"DELETE FROM summaries WHERE id IN ({placeholders(page)})", *page)
