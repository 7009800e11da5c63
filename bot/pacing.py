"""Keeps a bot that is started over and over from using up its log-ins to Discord.

Discord resets a token after 1,000 in a day, and Docker restarts a crashed bot within seconds.
"""

import asyncio
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from emorag.bot.settings import Settings

log = logging.getLogger(__name__)

# Each shard logs in at a start, and again if the content intent is off. That makes 576 a day.
SECONDS_A_SHARD = 5 * 60
# Starts that were not needed are saved up for this long, which adds 192.
_SAVED_SECONDS = 8 * 3600


async def wait_for_a_log_in(settings: Settings) -> None:
    """The file's date is when the next start may log in. A date can be set on a full disk too."""
    file = settings.home / f"discord-log-ins-{min(settings.discord_shards, default=0)}"
    spacing = SECONDS_A_SHARD * (settings.discord_shard_count or 1)
    allowed_at = min(await asyncio.to_thread(_date_of, file), time.time() + spacing)
    if (wait := allowed_at - time.time()) > 0:
        log.warning(
            "The bot has been started very often, so it waits %.0f s before it connects to "
            "Discord, which would reset the token. If it keeps crashing, the log above says why.",
            wait,
        )
        await asyncio.sleep(wait)
    await asyncio.to_thread(
        _set_date, file, max(allowed_at, time.time() - _SAVED_SECONDS) + spacing
    )


def _date_of(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0


def _set_date(file: Path, date: float) -> None:
    with suppress(OSError):
        file.touch()
        os.utime(file, (date, date))
