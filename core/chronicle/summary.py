"""The background job that sums up a scene and takes notes on its players, in one model call."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile

from pydantic import TypeAdapter

from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.sources import Sources, is_same, record, still_standing
from emorag.core.chronicle.summary_request import Digest, SummaryRequest
from emorag.core.chronicle.window import Bookmark
from emorag.core.models.chat import ChatModel
from emorag.core.places.place import Place
from emorag.core.places.scene import Scene
from emorag.core.removal import changes
from emorag.core.storage.database import Database, Transaction
from emorag.core.storage.mail import jobs
from emorag.core.storage.story import lines, notes, summaries
from emorag.core.storage.story.sources import NOTE, SUMMARY, Ref
from emorag.core.storage.story.summaries import Summary

SUMMARISE = "summarise"
REPLIES_PER_CALL = 8
_MOST_LINES = 200


@dataclass(frozen=True)
class Request:
    place: Place
    character: int
    from_the_start: bool = False
    """Whether a prompt still holds the whole scene, which then needs no summary."""
    real_time: bool = False


REQUEST = TypeAdapter(Request)


async def request_if_due(tx: Transaction, scene: Scene, character: int, bookmark: Bookmark) -> None:
    """It goes by the count of replies alone, so a model that fails is not asked more often."""
    if bookmark.replies % REPLIES_PER_CALL == 0:
        request = Request(scene.place, character, bookmark.from_the_start, scene.follows_real_time)
        await jobs.add(tx, SUMMARISE, [REQUEST.dump_json(request).decode()])


async def summarise(
    database: Database, request: Request, character: Character, model: ChatModel, context: int
) -> None:
    place, key = request.place, character.key
    if model.is_small and request.from_the_start:
        return
    earlier = await summaries.of(database, place, key)
    scene = _settled(
        await lines.recent(database, place, key, _MOST_LINES, None, earlier.through_line)
    )
    noted, ended, sheets = 0, [], None
    if not model.is_small:
        noted = await notes.noted_through(database, place.conversation, key)
        # Lines of a scene that has ended may still hold news, but belong in no summary.
        ended = await lines.before_scene(database, place, key, noted, _MOST_LINES)
        players = ((e.author, e.persona) for e in (*ended, *scene) if not e.character_key)
        sheets = [await notes.sheet(database, place, key, *who) for who in dict.fromkeys(players)]
    said, real_time = [*ended, *scene], request.real_time
    asked = await asyncio.to_thread(
        SummaryRequest, character.name, earlier.text, said, sheets, noted, context, real_time
    )
    if not asked.lines:
        return
    answer = await model.complete(asked.messages, max_tokens=asked.max_tokens, temperature=0.3)
    digest = await asyncio.to_thread(asked.read, answer)
    if digest.summary or digest.notes is not None:
        sources = Sources(place, key, asked.lines, summary=earlier, notes=asked.notes)
        await _store(database, sources, replace(digest, summary="") if ended else digest)


def _settled(scene: Sequence[Line]) -> list[Line]:
    """Leaves out the latest turn, which is often retried or undone."""
    earlier = dropwhile(lambda line: line.turn == scene[-1].turn, reversed(scene))
    return list(earlier)[::-1]


async def _store(database: Database, sources: Sources, digest: Digest) -> None:
    place, key, through = sources.place, sources.character, sources.window[-1].id or 0
    async with database.transaction() as tx:
        await tx.lock(place.community)
        # A line may have been edited, undone, erased or moved into a room while the model wrote.
        if not is_same(sources, await still_standing(tx, sources)):
            return
        if not await lines.is_in_scope(tx, through, place.visible_scopes):
            return
        if digest.summary:
            await add_summary(tx, sources, digest.summary)
        for proposal in digest.notes or ():
            cited = [line.id or 0 for line in proposal.cited]
            note = await notes.add(tx, place, key, proposal.note, cited)
            await record(tx, Ref(NOTE, note), sources)
        if digest.notes is not None:
            await notes.set_noted_through(tx, place, key, through)
        if sources.summary.outdated:
            await changes.request_rework(tx, place.community)


async def add_summary(tx: Transaction, sources: Sources, text: str) -> bool:
    """Returns False if its scene has ended or the version before it has changed meanwhile."""
    place, key, earlier = sources.place, sources.character, sources.summary
    through = sources.window[-1].id or 0
    unchanged = await summaries.of(tx, place, key, outdated_too=earlier.outdated) == earlier
    if not (unchanged and await lines.recent(tx, place, key, 1, through + 1)):
        return False
    added = await summaries.add(tx, place, key, Summary(text, through, outdated=earlier.outdated))
    await record(tx, Ref(SUMMARY, added), sources)
    return True
