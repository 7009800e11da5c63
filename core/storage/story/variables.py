"""The variables of a scene's macros.

Each reply holds them in its `recall`, so a retry or an undo takes them back. Until the first
reply, those that the greeting set stand among the conversation's preferences.
"""

import json
from collections.abc import Mapping

from emorag.core.places.place import Place
from emorag.core.storage.database import Transaction
from emorag.core.storage.people import preferences
from emorag.core.storage.story.lines import EarlierReplies

IN_RECALL = "variables"
_OPENING = "opening variables"


def of_scene(earlier: EarlierReplies, chosen: Mapping[str, str]) -> dict[str, str]:
    """`chosen` is the preferences of the conversation itself."""
    if earlier.latest:
        return dict(earlier.latest[IN_RECALL])
    opening = json.loads(chosen.get(_OPENING, "{}"))
    return dict(opening["values"]) if opening.get("scene") == earlier.scene_start else {}


async def open_scene(
    tx: Transaction, place: Place, greeted: str, values: Mapping[str, str]
) -> None:
    """Like the greeting itself, they are erased with the person who was greeted."""
    rows = await tx.fetch("SELECT * FROM scenes WHERE conversation = $1", place.conversation)
    opening = {"scene": rows[0]["starts_after"] if rows else 0, "values": values}
    stored = json.dumps(opening) if values else None
    await preferences.put(tx, place.conversation, _OPENING, stored, place.community, greeted)
