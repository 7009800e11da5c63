"""Which memories a report may draw on."""

from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.places.place import Place
from emorag.core.storage.database import Reader
from emorag.core.storage.memory import memories
from emorag.core.storage.people.context import located
from emorag.core.storage.personality import assessments


@dataclass(frozen=True)
class Coverage:
    scope: str
    """The scope that the report is filed under."""
    scopes: Sequence[str]
    """All that it draws on, apart from canon."""


async def coverage(db: Reader, place: Place, character: int) -> Coverage:
    """A report covers the open channels, unless most play is in rooms with this place's audience.

    Such a report is filed under one of those rooms, so that only their audience can read it.
    """
    place = await located(db, place)
    shared, rooms = place.shared_scope, place.room_scopes
    in_rooms = await memories.count(db, character, rooms) if rooms else 0
    if not in_rooms or in_rooms <= await memories.count(db, character, [shared]):
        return Coverage(shared, [shared])
    # Staying with the room of the last report keeps the trend in one piece.
    earlier = await assessments.latest_scope(db, character, rooms)
    return Coverage(earlier or place.scope, [shared, *rooms])
