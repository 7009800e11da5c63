"""The upkeep of stored data: the owner's chores, and those that platforms and the clock set off."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence

from emorag.core.actions.caller import Caller, require_owner
from emorag.core.emotion.llm import LLM
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.memory import reencoding
from emorag.core.memory.rerating import rerate
from emorag.core.places.place import Place
from emorag.core.progress import Progress, silent
from emorag.core.removal import privacy
from emorag.core.storage import backup
from emorag.core.storage.mail import inbox_rows
from emorag.core.storage.memory import memories
from emorag.core.storage.people import audiences, credentials, erasure, relocation, usage
from emorag.core.storage.story import asides

_DAY = 86400


async def reindex(
    engine: Engine,
    caller: Caller,
    progress: Progress = silent,
    rating_progress: Progress | None = None,
) -> int:
    """Moves all memories to the engine's embedder, and returns how many it embedded.

    With `rating_progress`, the model also rates every memory that it has not rated yet.
    """
    require_owner(engine, caller)
    if rating_progress and engine.defaults.rater != LLM:
        raise InputError("--emotions needs EMORAG_RATER=llm.")
    count = await reencoding.reindex(engine.database, engine.encoder, progress)
    if rating_progress:
        unrated = await memories.ids_not_rated_by(engine.database, LLM)
        await rate_with_model(engine, caller, unrated, rating_progress)
    return count


async def rate_with_model(
    engine: Engine, caller: Caller, memory_ids: Sequence[int], progress: Progress
) -> None:
    """Nobody is billed for these calls, so only an owner may make them."""
    require_owner(engine, caller)
    for done, memory_id in enumerate(memory_ids, start=1):
        await rerate(engine.database, engine.raters[LLM], memory_id)
        progress(done, len(memory_ids))


async def set_present(engine: Engine, community: str, present: bool) -> None:
    """Notes that the bot joined or left a community. Its data goes some days after it leaves."""
    # Every sign of a community comes here, and nearly all of them need no write.
    if present and not await erasure.has_departed(engine.database, community):
        return
    async with engine.database.transaction() as tx:
        await erasure.set_departed(tx, community, not present)


async def move_community(engine: Engine, old: str, new: str) -> None:
    async with engine.database.transaction() as tx:
        await relocation.move_community(tx, old, new, old in engine.defaults.allow)


async def uphold_erasures(engine: Engine) -> None:
    """Keeps erased data from coming back with a restore, or lingering in the bot's own copies."""
    days = min(backup.OWN_COPY_DAYS, engine.defaults.retention_days or backup.OWN_COPY_DAYS)
    await asyncio.to_thread(backup.remove_own_copies, engine.home, time.time() - days * _DAY)
    await privacy.repeat_withdrawals(engine.database, engine.home)
    await privacy.record_withdrawals(engine.database, engine.home)


async def remove_expired(
    engine: Engine, is_gone: Callable[[str], Awaitable[bool]] | None = None
) -> None:
    """`is_gone` has the last word on whether the bot has really left a community."""
    database, defaults, now = engine.database, engine.defaults, time.time()
    await uphold_erasures(engine)
    async with database.transaction() as tx:
        await usage.drop_stand_ins(tx)
        await inbox_rows.prune(tx)
        await asides.prune(tx)
        await credentials.prune(tx)
    for community in await erasure.departed_before(database, now - defaults.departed_days * _DAY):
        if is_gone is None or await is_gone(community):
            await privacy.remove_community(database, community)
    if defaults.retention_days:
        await privacy.remove_older_than(database, now - defaults.retention_days * _DAY)
        await engine.settle()
    await privacy.scrub(database, may_take_long=True)


async def set_audiences(engine: Engine, community: str, by_room: Mapping[str, str]) -> None:
    """Two rooms may have the same fingerprint only if the same people can see them."""
    if await audiences.of(engine.database, community) != by_room:
        async with engine.database.transaction() as tx:
            await audiences.put(tx, community, by_room)


async def open_conversations(engine: Engine, community: str) -> list[str]:
    """Returns the conversations whose memories the whole community can recall."""
    return await audiences.open_conversations(engine.database, community)


async def restrict(engine: Engine, place: Place) -> None:
    """Confines what was said in a conversation to its room, now that it is in one."""
    if place.room and not place.private:
        async with engine.database.transaction() as tx:
            await audiences.move_into_room(tx, place)
