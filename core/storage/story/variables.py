"""The variables of a scene's macros.

Each reply holds them in its `recall`, so a retry or an undo takes them back. Until the first
reply, those that the greeting set stand among the conversation's preferences.
"""

import json
from collections.abc import Mapping

from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Transaction, placeholders
from emorag.core.storage.people import preferences

IN_RECALL = "variables"
_OPENING = "opening variables"
_NO_END = 2**62


async def of_scene(db: Reader, place: Place, before: int | None = None) -> dict[str, str]:
    start = await _scene_start(db, place)
    rows = await db.fetch(
        "SELECT recall FROM lines WHERE conversation = $1 AND id > $2 AND id < $3"
        f" AND recall IS NOT NULL AND scope IN ({placeholders(place.visible_scopes, 4)})"
        " ORDER BY id DESC LIMIT 1",
        place.conversation,
        start,
        before or _NO_END,
        *place.visible_scopes,
    )
    if rows:
        return dict(json.loads(rows[0]["recall"])[IN_RECALL])
    row = await preferences.nearest(db, [place.conversation], _OPENING)
    opening = json.loads(row["value"]) if row else {}
    return dict(opening["values"]) if opening.get("scene") == start else {}


async def open_scene(
    tx: Transaction, place: Place, greeted: str, values: Mapping[str, str]
) -> None:
    """Like the greeting itself, they are erased with the person who was greeted."""
    opening = {"scene": await _scene_start(tx, place), "values": values}
    stored = json.dumps(opening) if values else None
    await preferences.put(tx, place.conversation, _OPENING, stored, place.community, greeted)


async def _scene_start(db: Reader, place: Place) -> int:
    query = "SELECT starts_after FROM scenes WHERE conversation = $1"
    rows = await db.fetch(query, place.conversation)
    return int(rows[0]["starts_after"]) if rows else 0
