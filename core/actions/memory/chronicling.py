"""Having existing and imported history chronicled, once its cost has been shown."""

from dataclasses import dataclass

from emorag.core.actions.admin import spending
from emorag.core.actions.audit import Did, audited
from emorag.core.actions.caller import Caller, require_admin
from emorag.core.actions.memory.journal import cast_named
from emorag.core.chronicle.chronicler import Cost, History, history_waits, request_history
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError
from emorag.core.text.language import Text

_TOO_SMALL = Text("The built-in model is too small to write chapters. It takes a larger one.")
_WAITS = Text("History is already being chronicled here. Ask again when that is done.")
_NOTHING = Text("There is no history left to chronicle here.")
_TOO_DEAR = Text("That does not fit today's budget, which renews at 00:00 UTC.")
_NEVER_FITS = Text("That is more than a whole day's budget. The budget must be raised first.")


@dataclass(frozen=True)
class Offer:
    history: History
    cost: Cost
    left: int | None = None
    """The tokens that may still be spent today. None where there is no limit."""
    refusal: Text | None = None
    """Why it cannot start."""


async def offer(engine: Engine, caller: Caller, character: str = "") -> Offer:
    here = await require_admin(engine, caller)
    cast = await cast_named(engine, caller, here, character)
    history = History(here.place, tuple(each.key for each in cast))
    if here.model.is_small:
        return Offer(history, Cost(0, 0, 0), refusal=_TOO_SMALL)
    if await history_waits(engine.database, here.place.community):
        return Offer(history, Cost(0, 0, 0), refusal=_WAITS)
    cost, budgets = await engine.chronicler.cost_of(history), await _budgets(engine, caller)
    left = min((max(0, limit - spent) for limit, spent in budgets), default=None)
    refusal = None
    if not cost.lines:
        refusal = _NOTHING
    elif left is not None and cost.tokens > left:
        refusal = _NEVER_FITS if any(cost.tokens > limit for limit, _ in budgets) else _TOO_DEAR
    return Offer(history, cost, left, refusal)


async def start(engine: Engine, caller: Caller, character: str = "") -> Offer:
    """Returns the offer. It has started unless that has a refusal."""
    offered = await offer(engine, caller, character)
    if offered.refusal is None:
        async with audited(engine, caller, Did.CHRONICLED, value=offered.cost.lines) as tx:
            await tx.lock(caller.place.community)
            if await history_waits(tx, caller.place.community):
                raise ConflictError(_WAITS)
            await request_history(tx, offered.history)
        engine.worker.wake()
    return offered


async def _budgets(engine: Engine, caller: Caller) -> list[tuple[int, int]]:
    """Each daily limit that applies, with what has been spent of it."""
    spent, limits = await spending.today(engine, caller)
    budgets = [(limits.community, spent.community)]
    # A private chat has only one person to pay for it, and chapters are not charged to a person.
    if caller.place.private:
        is_hosted = (await engine.settings_at(caller.place)).context.host
        own = spent.person_here if is_hosted else spent.community
        elsewhere = spent.person_everywhere - spent.person_here
        budgets += [
            (limits.person_here, own),
            (limits.person_everywhere, own + elsewhere),
        ]
    return [(limit, used) for limit, used in budgets if limit]
