"""Turns an address's `at` and `in` into the place where the person acts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from emorag.bot.web.site import Site
from emorag.core.actions.account import places
from emorag.core.actions.account.places import Channel
from emorag.core.actions.caller import Caller, is_admin

OWN, EVERYWHERE = "me", "everywhere"
NAMES = {OWN: "Your own chats", EVERYWHERE: "Every community"}


@dataclass(frozen=True)
class Where:
    at: str
    """`OWN`, `EVERYWHERE` or a community's id."""
    name: str
    caller: Caller
    is_admin: bool
    channels: Sequence[Channel] = ()
    channel: Channel | None = None

    @property
    def is_community(self) -> bool:
        return self.at not in NAMES


async def locate(site: Site, caller: Caller, at: str, conversation: str) -> Where:
    """`caller` stands in their own private place."""
    if at == OWN:
        return Where(at, NAMES[at], caller, True)
    if at == EVERYWHERE:
        return Where(at, NAMES[at], places.everywhere(site.engine, caller), True)
    ask = partial(site.membership, at, conversation)
    caller, channels = await places.enter(site.engine, caller, at, conversation, ask)
    chosen = next((each for each in channels if each.place == caller.place), None)
    admin = await is_admin(site.engine, caller)
    return Where(at, await site.name_of(at), caller, admin, channels, chosen)
