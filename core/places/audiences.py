"""Which memories a place shares with others, and what a report may draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from emorag.core.places.place import Place
from emorag.core.storage.database import Reader
from emorag.core.storage.memory import memories
from emorag.core.storage.people import audiences, preferences
from emorag.core.storage.personality import assessments
from emorag.core.storage.story import lines, stories

LINKED = "linked"
"""A person's choice to have their own lines from open channels recalled in their private chats."""
_MOST_LINKED = 10


@dataclass(frozen=True)
class Coverage:
    scope: str
    """The scope that the report is filed under."""
    scopes: Sequence[str]
    """All that it draws on, apart from canon."""


async def located(db: Reader, place: Place) -> Place:
    """Returns the place with the room, peers, story and links that it has now.

    A place that waited in the inbox or in a schedule may be older than a change to any of them.
    """
    story = await stories.running_in(db, place)
    place = replace(place, peers=(), story=story.id if story else None, linked=())
    if place.private:
        if story or LINKED not in await preferences.resolve(db, [place.community]):
            return place
        linked = await lines.communities_of(db, place.community, _MOST_LINKED)
        return replace(place, linked=tuple(linked))
    channel = place.room or place.parent or place.conversation
    rooms = await audiences.alike(db, place.community, channel)
    if not rooms:
        return place
    return replace(place, room=channel, peers=tuple(room for room in rooms if room != channel))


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
