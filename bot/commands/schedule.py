"""Choosing when and where reports are posted."""

import asyncio
import time
from dataclasses import replace

from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.bot.reporter import report_cost
from emorag.bot.venue import Venue
from emorag.core.errors import InputError
from emorag.core.personality.schedule import Schedule, next_time, time_zones
from emorag.core.storage import reports

_SHORTEST_PERIOD_SECONDS = 20 * 3600
_YES = "yes"


async def schedule(call: Call, period: str = "", zone: str = "", confirm: str = "") -> None:
    await call.require_admin()
    if call.place.private:
        raise InputError("Reports are scheduled for servers and groups. Here, use /assess.")
    database, now = call.engine.database, time.time()
    current = await reports.schedule_of(database, call.place.community)
    current = current or Schedule.starting(call.place, now)
    cost = await report_cost(call.engine)
    price = (
        f"Each character with new memories costs {cost.least} to {cost.most} model calls a "
        "report, as many again for a new baseline, and more to trace a drift."
    )
    if not (period or zone):
        await call.reply(f"Reports: {plain(current.in_words())}.", price)
        return
    if period.lower() == "off":
        wanted = replace(current, due_at=None)
    else:
        wanted = await _proposal(call, period, zone, current, now)
        if confirm != _YES:
            await call.reply(
                f"Reports would come to this channel: {plain(wanted.in_words())}.",
                price,
                "To go ahead, repeat the command with `yes` at the end.",
            )
            return
    async with database.transaction() as tx:
        await reports.put_schedule(tx, wanted)
    await call.audit(f"schedule: {wanted.cron if wanted.due_at else 'off'}")
    await call.reply(f"Reports are now {plain(wanted.in_words())}.")


async def _proposal(call: Call, period: str, zone: str, current: Schedule, now: float) -> Schedule:
    zones = await asyncio.to_thread(time_zones)
    words = period.split()
    # Typed as text, the zone is the period's last word.
    if not zone and words and (len(words) in (2, 6) or words[-1].lower() in zones):
        zone = words.pop()
    if zone and zone.lower() not in zones:
        raise InputError(f"{zone[:40]!r} is not a time zone such as Europe/Paris or UTC.")
    time_zone = zones[zone.lower()] if zone else current.time_zone
    wanted = Schedule.starting(call.place, now, " ".join(words) or current.cron, time_zone)
    first = wanted.due_at or now
    for _ in range(3):
        second = next_time(wanted.cron, time_zone, first) or float("inf")
        if second - first < _SHORTEST_PERIOD_SECONDS and not call.by_owner:
            raise InputError("Only the bot's owner can schedule more than one report a day.")
        first = min(second, first + 366 * 86400)
    return wanted


async def _zones(venue: Venue) -> list[tuple[str, str]]:
    return [(zone, "") for zone in (await asyncio.to_thread(time_zones)).values()]


COMMANDS = (
    Command(
        CommandSpec(
            "schedule",
            "Show or set when reports are posted; they come to the channel where you set it",
            (
                Option(
                    "period", "daily, weekly, off, or a cron line where 0 is Sunday", phrase=True
                ),
                Option("zone", "A time zone, such as Europe/Paris", autocomplete=True),
                Option("confirm", "Once you have seen the cost", choices=(_YES,)),
            ),
        ),
        schedule,
        who="admins",
        suggestions={"zone": _zones},
    ),
)
