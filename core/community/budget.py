"""Daily token budgets. Every model is metered, so background work cannot escape them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from emorag.core.errors import BudgetError
from emorag.core.metrics import TOKENS
from emorag.core.models.chat import ChatModel, Completion
from emorag.core.models.wrapper import ModelWrapper, Request
from emorag.core.storage import preferences, usage
from emorag.core.storage.database import Database

PERSON_BUDGET, COMMUNITY_BUDGET = "person_budget", "community_budget"


@dataclass(frozen=True)
class _Payer:
    community: str
    person: str
    background: bool


_PAYER: ContextVar[_Payer | None] = ContextVar("payer", default=None)


@contextmanager
def billed_to(community: str, person: str = "", background: bool = False) -> Iterator[None]:
    """Calls made outside this, as by the operator's command line, are billed to nobody."""
    token = _PAYER.set(_Payer(community, person, background))
    try:
        yield
    finally:
        _PAYER.reset(token)


@dataclass(frozen=True)
class Limits:
    """Tokens a day; 0 is no limit."""

    community: int
    person_here: int
    person_everywhere: int


class Ledger:
    def __init__(self, database: Database, per_person: int, per_community: int) -> None:
        self._database = database
        self._per_person = per_person
        self._per_community = per_community

    async def limits(self, community: str) -> Limits:
        """A community's admins can tighten the operator's limits, and never loosen them."""
        chosen = await preferences.resolve(self._database, [community])
        caps = [self._per_community, int(chosen.get(COMMUNITY_BUDGET, 0))]
        community_limit = min(filter(None, caps), default=0)
        return Limits(community_limit, int(chosen.get(PERSON_BUDGET, 0)), self._per_person)

    async def check(self) -> None:
        if (payer := _PAYER.get()) is None:
            return
        limits = await self.limits(payer.community)
        if not any(vars(limits).values()):
            return
        spent = await usage.today(self._database, payer.community, payer.person)
        for name, limit in vars(limits).items():
            if limit and getattr(spent, name) >= limit:
                whose = "This community's" if name == "community" else "Your"
                raise BudgetError(f"{whose} budget for today is used up. It renews at 00:00 UTC.")

    async def charge(self, tokens: int) -> None:
        if payer := _PAYER.get():
            TOKENS.labels("background" if payer.background else "live").inc(tokens)
            async with self._database.transaction() as tx:
                await usage.add(tx, payer.community, payer.person, tokens, payer.background)


class Metered(ModelWrapper):
    def __init__(self, model: ChatModel, ledger: Ledger) -> None:
        super().__init__(model)
        self._ledger = ledger

    async def _call(self, request: Request) -> Completion:
        await self._ledger.check()
        completion = await super()._call(request)
        await self._ledger.charge(completion.tokens)
        return completion

    async def close(self) -> None:
        await self._model.close()
