"""APScheduler wakes up, and the database says what is due."""

import logging
import time
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from emorag.bot.engine import Engine
from emorag.bot.lanes import Work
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


async def _guarded(chore: Work) -> None:
    try:
        await chore()
    except EmoragError as error:
        log.error("%s", error)


def start_scheduler(engine: Engine, pick_up: Work) -> AsyncIOScheduler:
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for chore, seconds in (
        (pick_up, 5),
        (partial(request_due_reports, engine), 15),
        (partial(tidy, engine), 3600),
    ):
        scheduler.add_job(
            _guarded, "interval", [chore], seconds=seconds, next_run_time=datetime.now(UTC)
        )
    scheduler.start()
    return scheduler
