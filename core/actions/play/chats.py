"""A person's web chats: finding one by its address."""

from emorag.core.actions.account import places
from emorag.core.actions.caller import Caller
from emorag.core.actions.cast import characters
from emorag.core.engine import Engine
from emorag.core.errors import NotFoundError
from emorag.core.storage.story import stories


async def enter(engine: Engine, caller: Caller, address: str) -> Caller:
    """The caller in their chat with that address."""
    opened_with, is_branch, name = address.partition(places.BRANCH)
    found = await characters.to_show(engine, caller, opened_with)
    there = places.alone_with(caller, f"{found.id}{is_branch}{name}")
    if is_branch and not await stories.told_in(engine.database, [there.place.conversation]):
        raise NotFoundError("There is no such chat. It may have been deleted.")
    return there
