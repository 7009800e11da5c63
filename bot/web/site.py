"""What all requests share."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from weakref import WeakValueDictionary

from emorag.bot.control import Control
from emorag.bot.mail.adapter import Adapter
from emorag.bot.settings import Settings
from emorag.bot.web.replies import Replies
from emorag.core.actions.account.places import Membership
from emorag.core.engine import Engine
from emorag.core.errors import PlatformError, RateLimitError
from emorag.core.places.place import Person, Place
from emorag.core.places.rate_limit import RateLimit

LOG_INS_A_MINUTE, REQUESTS_A_MINUTE = 20, 600


class Site:
    def __init__(
        self, engine: Engine, adapters: Sequence[Adapter], settings: Settings, control: Control
    ) -> None:
        self.use(engine, adapters, settings)
        self.control = control
        self.address = settings.web_address or ""
        # A browser sends a host's cookies to all its ports, where another bot may be.
        self.cookie = f"emorag_{settings.web_port}"
        self.replies = Replies()
        self.log_in_rate = RateLimit(LOG_INS_A_MINUTE)
        self._request_rate = RateLimit(settings.user_rate_limit and REQUESTS_A_MINUTE)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._asking: dict[tuple[str, str, str | None], asyncio.Task[Membership | None]] = {}

    def use(self, engine: Engine, adapters: Sequence[Adapter], settings: Settings) -> None:
        """The site outlives a restart of the services, so nothing else may keep these."""
        self.engine = engine
        self.adapters = {each.platform: each for each in adapters}
        self.settings = settings

    async def count_request(self, person: Person) -> None:
        if not await self._request_rate.take(person.id):
            raise RateLimitError(
                "Slow down a little: the limit is {most} a minute.", most=REQUESTS_A_MINUTE
            )

    @asynccontextmanager
    async def one_at_a_time(self, name: str) -> AsyncIterator[None]:
        """Across tabs and processes."""
        lock = self._locks.setdefault(name, asyncio.Lock())
        async with lock, self.engine.database.exclusive(name):
            yield

    def taking_turns(self, place: Place) -> AbstractAsyncContextManager[None]:
        return self.one_at_a_time(f"turns {place.conversation}")

    async def membership(self, community: str, at: str, person: str | None) -> Membership | None:
        """Requests that arrive together, as a page's pictures do, share one question."""
        adapter, key = self.adapter_of(community), (community, at, person)
        if adapter is None:
            raise PlatformError("That community's platform has no token here.")
        if key not in self._asking:
            self._asking[key] = asyncio.create_task(adapter.membership(community, person, at))
            self._asking[key].add_done_callback(lambda _: self._asking.pop(key))
        return await asyncio.shield(self._asking[key])

    async def name_of(self, community: str) -> str:
        adapter = self.adapter_of(community)
        return (await adapter.name_of(community) if adapter else None) or community

    def adapter_of(self, community: str) -> Adapter | None:
        return self.adapters.get(community.partition(":")[0])
