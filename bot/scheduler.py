"""APScheduler wakes up, and the database says what is due."""

import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from emorag.bot.engine import Engine
from emorag.core.community.privacy import expire
from emorag.core.errors import EmoragError
from emorag.core.personality.schedule import next_time
from emorag.core.storage import mail, reports

log = logging.getLogger(__name__)


async def request_due_reports(engine: Engine) -> None:
    """The next time is counted from now, so any number of missed runs makes one."""
    now = time.time()
    for schedule in await reports.due(engine.database, now):
        async with engine.database.transaction() as tx:
            if await reports.advance(
                tx, schedule, next_time(schedule.cron, schedule.time_zone, now)
            ):
                for key in await reports.characters_with_news(tx, schedule.place.shared_scope):
                    await reports.request(tx, key, schedule.place, announced=False)
        engine.worker.wake()


async def tidy(engine: Engine) -> None:
    async with engine.database.transaction() as tx:
        await mail.prune(tx)
    await expire(engine.database, engine.settings.retention_days, engine.settings.departed_days)


async def _guarded(chore: Callable[[Engine], Awaitable[None]], engine: Engine) -> None:
    try:
        await chore(engine)
    except EmoragError as error:
        log.error("%s", error)


def start_scheduler(engine: Engine) -> AsyncIOScheduler:
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for chore, seconds in ((request_due_reports, 15), (tidy, 3600)):
        scheduler.add_job(
            _guarded, "interval", [chore, engine], seconds=seconds, next_run_time=datetime.now(UTC)
        )
    scheduler.start()
    return scheduler
