"""Copies a story's contents out of the database, into a `StoryFile`."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from emorag.core.emotion.vector import HIGHEST, LOWEST
from emorag.core.importing.stories import sources
from emorag.core.importing.stories.contents import (
    StoryFile,
    StoryLine,
    StoryMemory,
    StoryPersona,
    StoryRecord,
)
from emorag.core.memory.scope import is_whispered, whispers_in
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row
from emorag.core.storage.memory import memories, mutes
from emorag.core.storage.people import erasure, personas, preferences
from emorag.core.storage.people.personas import Kept
from emorag.core.storage.story import lines, records, stories, variables
from emorag.core.storage.story.sources import LINE, MEMORY, ids_of


def scopes_of(place: Place) -> list[str]:
    """All that the place's story was told under here, whoever could see the channel at the time.

    A private thread or another restricted channel is a room of its own, and so is left out
    unless the place has the same audience.
    """
    rooms = filter(None, (place.conversation, place.parent, place.room, *place.peers))
    aloud = {place.shared_scope, *(replace(place, room=room).scope for room in rooms)}
    return [*aloud, *map(whispers_in, aloud)]


async def read_out(
    db: Reader,
    place: Place,
    ids: Mapping[int, str],
    file: StoryFile,
    rows: Mapping[str, Sequence[Row]] | None = None,
) -> None:
    """Fills the file with the place's story, or those rows of it. `ids` names characters by key."""
    rows = rows or await stories.rows_in(db, place, scopes_of(place))
    muted = set(await mutes.muted(db, place.community))
    told = (*rows["lines"], *rows["records"])
    scenes = dict.fromkeys((row["conversation"], row["scene"]) for row in told)
    numbers = {scene: number for number, scene in enumerate(scenes, start=1)}
    await asyncio.to_thread(_fill, file, rows, ids, muted, numbers)
    file.records = await _records(db, [row["id"] for row in rows["records"]], ids, numbers)
    await sources.read_out(db, file)
    file.personas = await _personas(db, place, file.lines)
    if any(line.in_scene for line in file.lines):
        replies = await lines.earlier_replies(db, place, character=0, limit=0)
        chosen = await preferences.resolve(db, [place.conversation])
        file.variables = variables.of_scene(replies, chosen)
    file.erasures = {p: n for p, n in (await erasure.erasures(db, file.people)).items() if n}


def _fill(
    file: StoryFile,
    rows: Mapping[str, Sequence[Row]],
    ids: Mapping[int, str],
    muted: Collection[int],
    scenes: Mapping[tuple[str, int], int],
) -> None:
    witnesses: defaultdict[int, list[str]] = defaultdict(list)
    for row in rows["witnesses"]:
        witnesses[row["line_id"]] += filter(None, [ids.get(row["character_key"])])
    file.lines = [
        StoryLine(
            **_fields(row, scene=scenes[row["conversation"], row["scene"]]),
            character=ids.get(row["character_key"]),
            witnesses=witnesses[row["id"]],
        )
        for row in rows["lines"]
        # A take that was not chosen has no witness.
        if row["character_key"] is None or (row["character_key"] in ids and witnesses[row["id"]])
    ]
    file.memories = [
        StoryMemory(
            **_fields(row),
            character=ids[row["character_key"]],
            line=row["line_id"],
            sequence=None if row["line_id"] else row["story"],
            muted=row["id"] in muted,
        )
        for row in rows["memories"]
        if row["character_key"] in ids
    ]


async def _records(
    db: Reader, wanted: Sequence[int], ids: Mapping[int, str], scenes: Mapping[tuple[str, int], int]
) -> list[StoryRecord]:
    known, cited = await records.witnesses(db, wanted), await records.cited_by(db, wanted)
    return [
        StoryRecord.model_validate(
            vars(each)
            | {
                "scene": scenes.get((each.conversation, each.scene), 0),
                "witnesses": sorted(ids[key] for key in known[each.id] if key in ids),
                "lines": ids_of(cited[each.id], LINE),
                "memories": ids_of(cited[each.id], MEMORY),
            }
        )
        for each in (await records.by_id(db, wanted)).values()
    ]


def _fields(row: Row, **changed: object) -> dict[str, Any]:
    fields = dict(row) | changed | {"is_whisper": is_whispered(row["scope"])}
    if row["emotion"] is not None:
        scores = memories.unpack(row["emotion"]).clip(LOWEST, HIGHEST)
        fields["emotion"] = [round(float(score), 3) for score in scores]
    return fields


async def _personas(db: Reader, place: Place, said: Sequence[StoryLine]) -> list[StoryPersona]:
    """The story's own, and those that its players brought into it.

    If it has a channel that is out of sight, those that were never played here may be from there.
    """
    chosen, players = await personas.choices(db, place), {line.author for line in said}
    played = {(line.author, line.persona) for line in said}
    sees_all = all(e.is_seen_from(place) for e in await stories.channels(db, place.story or 0))

    def belongs(each: Kept) -> bool:
        is_chosen = chosen.get(each.person) == each.id
        if each.story:
            return sees_all or is_chosen or (each.person, each.name) in played
        return is_chosen and each.person in players

    return [
        StoryPersona(
            person=each.person,
            name=each.name,
            description=each.description,
            playing=chosen.get(each.person) == each.id,
        )
        for each in await personas.kept_at(db, place, {*players, *chosen})
        if belongs(each)
    ]
