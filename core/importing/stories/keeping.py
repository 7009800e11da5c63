"""Earlier play moves into its story a page at a time, so that other chats need not wait.

The story is running from the first page on, and a job finishes what a crash has cut short.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from emorag.core.errors import StorageError
from emorag.core.importing.stories.hidden_stories import PAGE, PAUSE_SECONDS, in_pages
from emorag.core.places.place import Place
from emorag.core.removal import changes
from emorag.core.storage.database import Database, Transaction
from emorag.core.storage.mail import jobs
from emorag.core.storage.story import gathering, records

log = logging.getLogger(__name__)

GATHER = "gather story"
_AGAIN_SECONDS = 30


async def begin(tx: Transaction, place: Place, story_id: int, threads: Sequence[str]) -> None:
    """Moves all that the next turn needs: the settings, the chronicle and the latest lines."""
    conversations = [place.conversation, *threads]
    await gathering.start(tx, story_id, conversations)
    await gathering.move_choices(tx, place, threads)
    await gathering.move_records(tx, story_id, place.community, conversations)
    latest = await gathering.line_ids(tx, [place.conversation], PAGE)
    await gathering.move_lines(tx, story_id, latest)
    await jobs.add(tx, GATHER, [story_id], after=_AGAIN_SECONDS)


async def gather(database: Database, subject: str) -> float | None:
    """The subject is a story's id. While the database fails, it returns when to try again."""
    try:
        await _gather(database, int(subject))
    except StorageError as error:
        log.warning("Some earlier play will move into its story later. %s", error)
        return _AGAIN_SECONDS
    return None


async def _gather(database: Database, story_id: int) -> None:
    # A Telegram group can get a new id meanwhile, and the work then starts again under that.
    while found := await gathering.under_way(database, story_id):
        community, conversations = found
        said = await gathering.line_ids(database, conversations)
        await _in_pages(database, story_id, community, gathering.move_lines, said)
        remembered = await gathering.memory_ids(database, community, conversations)
        await _in_pages(database, story_id, community, gathering.move_memories, remembered)
        async with database.transaction() as tx:
            await tx.lock(community)
            if await gathering.under_way(tx, story_id) == found:
                await _finish(tx, story_id, community, conversations)


async def _in_pages(
    database: Database,
    story_id: int,
    community: str,
    move: Callable[[Transaction, int, Sequence[int]], Awaitable[None]],
    ids: Sequence[int],
) -> None:
    for page in in_pages(ids):
        async with database.transaction() as tx:
            await tx.lock(community)
            await move(tx, story_id, page)
        await asyncio.sleep(PAUSE_SECONDS)


async def _finish(
    tx: Transaction, story_id: int, community: str, conversations: Sequence[str]
) -> None:
    # Lines that had yet to move may have been chronicled meanwhile.
    await gathering.move_records(tx, story_id, community, conversations)
    await gathering.finish(tx, story_id)
    await jobs.withdraw(tx, GATHER, str(story_id))
    if await records.outdated_in(tx, community, arcs=True) or await records.outdated_in(
        tx, community
    ):
        await changes.request_rework(tx, community)
