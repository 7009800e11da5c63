from datetime import UTC, datetime

import pytest

from emorag.core.errors import InputError
from emorag.core.personality.schedule import Schedule, next_time
from tests.support.club import ADMIN, GARDEN, HALL, MARA

MONDAY = datetime(2026, 3, 23, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cron", "zone", "due"),
    [
        ("0 9 * * 0", "UTC", "2026-03-29 09:00"),
        ("0 9 * * 7", "Europe/Paris", "2026-03-29 07:00"),
        ("0 9 1 * 3", "Asia/Shanghai", "2026-03-25 01:00"),
    ],
)
def test_cron_is_standard(cron, zone, due):
    assert f"{datetime.fromtimestamp(next_time(cron, zone, MONDAY), UTC):%F %R}" == due


@pytest.mark.parametrize("period", ["hourly", "0 9 * *", "0 9 30 2 *", "61 * * * *"])
def test_a_bad_period_is_refused(period):
    with pytest.raises(InputError, match="0 is Sunday"):
        Schedule.starting(HALL, MONDAY, period)


async def test_an_admin_sees_the_cost_before_a_schedule_is_set(club):
    assert "Only an admin" in await club.say(HALL, MARA, "/schedule daily yes")
    assert "model calls" in await club.say(GARDEN, ADMIN, "/schedule 30 18 * * 0 europe/paris")
    assert "weekly" in await club.say(HALL, ADMIN, "/schedule")
    await club.say(GARDEN, ADMIN, "/schedule 30 18 * * 0 europe/paris yes")
    assert "at 18:30 Europe/Paris" in await club.say(HALL, ADMIN, "/schedule")
    assert "time zone" in await club.say(HALL, ADMIN, "/schedule daily Mars/Olympus yes")
    assert "owner" in await club.say(HALL, ADMIN, "/schedule * * * * * yes")
    assert "off" in await club.say(HALL, ADMIN, "/schedule off")
