"""Who and where: all that decides how a message is treated, read in one statement."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from emorag.core.cast.character import EVERYWHERE, OPEN
from emorag.core.memory.scope import STORY
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, placeholders
from emorag.core.storage.people import openings, personas, preferences
from emorag.core.storage.people.personas import Kept
from emorag.core.storage.story import participants
from emorag.core.storage.story.stories import PLAYING

_MOST_LINKED = 10
# $1 is the conversation, $2 its channel, $3 the community, $4 the room and $5 a message.
_QUERY = f"""
WITH told AS (SELECT story AS id, conversation FROM story_channels
        WHERE conversation IN ($1, $2) AND state = '{PLAYING}'),
    rooms AS (SELECT room FROM audiences WHERE community = $3
        AND audience = (SELECT audience FROM audiences WHERE community = $3 AND room = $4)),
    outside (place) AS (SELECT CAST($1 AS TEXT) UNION SELECT $2 UNION SELECT $3),
    chain AS (SELECT place FROM outside UNION SELECT place || '{STORY}' || id FROM outside, told
        UNION SELECT room || '{STORY}' || id FROM rooms, told)
SELECT 'story' AS kind, conversation AS place, '' AS name, '' AS value, '' AS author, id,
    CAST(0 AS BIGINT) AS number FROM told
UNION ALL SELECT 'room', room, '', '', '', 0, 0 FROM rooms
UNION ALL SELECT 'preference', place, name, value, author, 0, 0 FROM preferences
    WHERE place IN (SELECT place FROM chain)
UNION ALL SELECT 'preference', place, name, value, author, 0, 0 FROM preferences
    WHERE place IN ({{people}})
UNION ALL SELECT 'preference', place, name, value, author, 0, 0 FROM preferences WHERE place =
    (SELECT value FROM preferences WHERE place = $3 AND name = '{preferences.HOST}')
UNION ALL SELECT 'openings', '', '', value, '', 0, 0 FROM meta WHERE name = '{openings.VERSION}'
UNION ALL SELECT 'member', '', member, '', '', manager, blocked FROM members
    WHERE community = $3 AND member IN ({{people}})
UNION ALL SELECT 'persona', '', name, CASE WHEN person IN ({{people}}) THEN text END, person,
    id, story FROM personas WHERE community = $3
UNION ALL SELECT 'choice', place, '', '', person, persona_id, 0 FROM persona_choices
    WHERE person IN ({{people}}) AND place IN (SELECT place FROM chain)
UNION ALL SELECT 'characters', owner, '', STRING_AGG(key || ' ' || revision || ' '
        || CASE WHEN loan = '{OPEN}' THEN base_key ELSE 0 END || ' ' || id, '/'), '', 0, 0
    FROM characters WHERE owner IN ('{EVERYWHERE}', $3) GROUP BY owner
UNION ALL SELECT 'erasures', community, '', '', '', 0, count FROM erasures
    WHERE community IN ($3, {{people}})
UNION ALL SELECT 'muted', '', '', '', '', memory_id, 0 FROM mutes WHERE community = $3
UNION ALL SELECT 'departed', '', '', '', '', 0, 0 FROM departures WHERE community = $3
UNION ALL SELECT 'seen', '', '', '', '', 0, 0 FROM inbox WHERE platform_id = $5
"""


class _Characters(NamedTuple):
    revisions: dict[str, tuple[int, int]]
    borrowed: dict[int, str]


@lru_cache(maxsize=256)
def _unpacked(packed: str) -> _Characters:
    """One owner's characters come in one value, since a row for each would slow every request."""
    found = _Characters({}, {})
    for each in packed.split("/"):
        key, revision, lent, character_id = each.split(" ", 3)
        found.revisions[character_id] = int(key), int(revision)
        if int(lent):
            found.borrowed[int(lent)] = character_id
    return found


@dataclass(frozen=True)
class Context:
    """It is as of one moment. Whatever waits its turn afterwards must read a new one."""

    place: Place
    """With the room, peers, story and links that it has now."""
    people: Collection[str]
    """The ids of the people and roles that it was read for."""
    _rows: Mapping[str, Sequence[Row]]
    read_at: float = field(default_factory=time.monotonic)
    hosts: Sequence[str] = ()
    """In a private chat, the communities that would pay for it, with the one that does first."""

    def chosen(self, *places: str) -> dict[str, str]:
        """Each preference from the first of those places or people that has it."""
        return {name: row["value"] for name, row in self.choices(*places).items()}

    def choices(self, *places: str) -> dict[str, Row]:
        """The same as rows, which also have the `author`."""
        return preferences.nearest_of(self._rows["preference"], places)

    def is_manager(self, *ids: str) -> bool:
        return any(row["id"] for row in self._rows["member"] if row["name"] in ids)

    def is_blocked(self, person: str) -> bool:
        return any(row["number"] for row in self._rows["member"] if row["name"] == person)

    def has_opted_out(self, person: str) -> bool:
        return preferences.OPTED_OUT in self.choices(person)

    @property
    def personas(self) -> list[Kept]:
        """Everyone's that are known here. Only those of `people` have their descriptions."""
        return personas.known_at(self.place, self._personas())

    def persona_of(self, person: str) -> Kept | None:
        chain = self.place.story_chain
        own = {row["place"]: row["id"] for row in self._rows["choice"] if row["author"] == person}
        chosen = next((own[place] for place in chain if place in own), None)
        return next((each for each in self._personas() if each.id == chosen), None)

    def revisions_of(self, character_id: str) -> list[tuple[int, int]]:
        """The key and revision of each character with that id. The community's own is last."""
        owned = (each.revisions for each in self._characters())
        return [each[character_id] for each in owned if character_id in each]

    @property
    def revisions(self) -> list[tuple[int, int]]:
        """The same for every character here. The community's own hide the shared ones."""
        by_id: dict[str, tuple[int, int]] = {}
        for each in self._characters():
            by_id |= each.revisions
        return list(by_id.values())

    @property
    def borrowed(self) -> dict[int, str]:
        """The id here of each character that a community has opened for this chat, by its key."""
        return {key: id for each in self._characters() for key, id in each.borrowed.items()}

    @property
    def host(self) -> str:
        """The community that a private chat's tokens are billed to, if any."""
        return self.chosen(self.place.community).get(preferences.HOST, "")

    @property
    def openings(self) -> str:
        return next((row["value"] for row in self._rows["openings"]), "")

    @property
    def erasures(self) -> dict[str, int]:
        """How often the community and each of the people have been erased."""
        counted = {row["place"]: row["number"] for row in self._rows["erasures"]}
        return dict.fromkeys((self.place.community, *self.people), 0) | counted

    @property
    def muted(self) -> list[int]:
        return [row["id"] for row in self._rows["muted"]]

    @property
    def has_departed(self) -> bool:
        """Whether the bot is thought to have left the community."""
        return bool(self._rows["departed"])

    @property
    def is_repeat(self) -> bool:
        """Whether the message that it was read for has come before."""
        return bool(self._rows["seen"])

    def _characters(self) -> list[_Characters]:
        rows = sorted(self._rows["characters"], key=lambda row: row["place"] != EVERYWHERE)
        return [_unpacked(row["value"]) for row in rows]

    def _personas(self) -> list[Kept]:
        rows = sorted(self._rows["persona"], key=lambda row: row["id"])
        return [Kept(r["id"], r["author"], r["name"], r["value"], r["number"]) for r in rows]


async def read_context(
    db: Reader, place: Place, people: Collection[str] = (), message_id: str | None = None
) -> Context:
    channel = place.parent or place.conversation
    room = place.room or channel
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    query = _QUERY.format(people=placeholders([*people], 6))
    where = (place.conversation, channel, place.community, room)
    for row in await db.fetch(query, *where, message_id, *people):
        rows[row["kind"]].append(row)
    # A thread is part of its channel's story, unless it has its own.
    stories = {row["place"]: row["id"] for row in rows["story"]}
    story = stories.get(place.conversation, stories.get(channel))
    follows = bool(story) and place.conversation not in stories
    place = replace(place, peers=(), story=story, follows_parent=follows, linked=())
    if not place.private and (rooms := sorted(row["place"] for row in rows["room"])):
        place = replace(place, room=room, peers=tuple(each for each in rooms if each != room))
    own = preferences.nearest_of(rows["preference"], [place.community])
    if place.private and not story and preferences.LINKED in own:
        linked = await participants.communities_of(db, place.community, _MOST_LINKED)
        place = replace(place, linked=tuple(linked))
    return Context(place, people, rows)


async def located(db: Reader, place: Place) -> Place:
    """A place that waited in the inbox or in a schedule may be older than a change to it."""
    return (await read_context(db, place)).place


async def is_overtaken(db: Reader, place: Place, erasures: Mapping[str, int]) -> bool:
    """Whether someone was erased since those counts were read, or a story has begun in the place.

    A turn from before its channel's play became a story must not be stored outside that story.
    """
    outside = () if place.story else (place.conversation, place.parent or place.conversation)
    rows = await db.fetch(
        f"SELECT community, count FROM erasures WHERE community IN ({placeholders([*erasures])})"
        f" UNION ALL SELECT '', 1 FROM story_channels WHERE state = '{PLAYING}'"
        f" AND conversation IN ({placeholders(outside, len(erasures) + 1)})",
        *erasures,
        *outside,
    )
    return dict.fromkeys(erasures, 0) | {row["community"]: row["count"] for row in rows} != erasures
