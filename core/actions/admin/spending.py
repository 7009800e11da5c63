"""Where tokens went, today and over the last days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from emorag.core.actions.caller import Caller, require_admin, require_member, require_owner
from emorag.core.cast.character import EVERYWHERE
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.places.budget import Limits
from emorag.core.storage.people import audiences, usage

PERIODS = (7, 30, 90)
_SPENDERS_NAMED = 15


@dataclass(frozen=True)
class Day:
    day: date
    tokens: int = 0
    background: int = 0


@dataclass(frozen=True)
class History:
    days: Sequence[Day]
    """Every day of the period in UTC, oldest first."""
    by_work: Mapping[str, int]
    spenders: Mapping[str, int]
    """The people who spent most, or for the owner's view of them all, the communities."""

    @property
    def total(self) -> int:
        return sum(each.tokens for each in self.days)


async def today(engine: Engine, caller: Caller) -> tuple[usage.Spent, Limits]:
    """In a private chat that a community pays for, it is that community's spending."""
    context, community = (await require_member(engine, caller)).context, caller.place.community
    spent = await usage.today(engine.database, context.host or community, caller.person.id)
    return spent, await engine.ledger.limits(community, context)


async def history(engine: Engine, caller: Caller, days: int) -> History:
    """Over every community, private chats count in the totals and are never named."""
    await require_admin(engine, caller)
    if days not in PERIODS:
        raise InputError("Choose one of these numbers of days: {days:list}.", days=PERIODS)
    database, last = engine.database, date.fromisoformat(usage.utc_day())
    dates = [last - timedelta(back) for back in reversed(range(days))]
    since, community = dates[0].isoformat(), caller.place.community
    if community == EVERYWHERE:
        require_owner(engine, caller)
        groups = await audiences.communities_played_in(database)
        every = await usage.totals(database, "community", since, None)
        named = [pair for pair in every.items() if pair[0] in groups]
    else:
        every = await usage.totals(database, "person", since, community)
        named = [pair for pair in every.items() if usage.is_person(pair[0])]
    within = None if community == EVERYWHERE else community
    spent = {
        row["day"]: (int(row["tokens"]), int(row["background"]))
        for row in await usage.by_day(database, since, within)
    }
    return History(
        [Day(each, *spent.get(each.isoformat(), ())) for each in dates],
        await usage.totals(database, "work", since, within),
        dict(named[:_SPENDERS_NAMED]),
    )
