"""A story is imported and deleted a page at a time, so that other chats need not wait.

It is hidden meanwhile, and a job removes what a crash has left of it.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

from emorag.core.removal import changes
from emorag.core.storage.database import Database, Transaction, pages
from emorag.core.storage.mail import jobs
from emorag.core.storage.story import stories

DISCARD = "discard story"
PAGE = 200
_ABANDONED_SECONDS = 600
# It lets another process have SQLite's lock, which is not handed on in turn.
PAUSE_SECONDS = 0.03
_Item = TypeVar("_Item")


def in_pages(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    return pages(items, PAGE)


async def discard_later(tx: Transaction, story_id: int) -> None:
    await jobs.add(tx, DISCARD, [story_id])
    await jobs.postpone(tx, jobs.Job(DISCARD, str(story_id), 0), _ABANDONED_SECONDS)


@asynccontextmanager
async def page_of(database: Database, community: str, story_id: int) -> AsyncIterator[Transaction]:
    async with database.transaction() as tx:
        await tx.lock(community)
        await discard_later(tx, story_id)
        yield tx
    await asyncio.sleep(PAUSE_SECONDS)


async def discard(database: Database, subject: str) -> None:
    """The subject is a story's id. One that is not hidden is left alone."""
    story_id = int(subject)
    async with database.transaction() as tx:
        community = await stories.give_up(tx, story_id)
        if community is not None:
            await stories.delete_reports(tx, story_id)
    if community is None:
        return
    # Newest first, and each record with its lines, so that nothing is worked out again only to be
    # removed. Replies in other channels may have drawn on them, if the story grew out of play.
    for page in in_pages(await stories.contents(database, community, story_id)):
        async with page_of(database, community, story_id) as tx:
            await changes.discard(tx, community, [*page, *await stories.citing(tx, story_id, page)])
    async with database.transaction() as tx:
        await stories.delete(tx, community, story_id)
        await jobs.withdraw(tx, DISCARD, subject)
