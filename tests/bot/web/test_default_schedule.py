import pytest

from emorag.core.actions.forms import version
from tests.support.club import ADMIN, HALL
from tests.support.schedules import play

CLUB = f"?at={HALL.community}"


@pytest.mark.parametrize("turns", [0, 1])
async def test_the_page_shows_the_default_off_and_lets_an_admin_start_it(club, turns):
    await club.restart(weekly_reports=False)
    await play(club, HALL, turns)
    ada = await club.client(ADMIN)
    assert "Reports are off." in (await ada.get(f"/personality{CLUB}")).text
    fields = {"period": "weekly", "based-on:period": version("off")}
    assert (await ada.post(f"/personality/schedule{CLUB}", fields)).status == 200
    assert "Reports: weekly" in await club.say(HALL, ADMIN, "/schedule")
