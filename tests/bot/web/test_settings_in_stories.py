from playwright.async_api import expect

from tests.support.club import ADMIN, HALL
from tests.support.web import look


async def test_a_channels_page_shows_and_saves_its_running_storys_settings(club, visit):
    await club.say(HALL, ADMIN, "/scene A quiet inn.")
    await club.say(HALL, ADMIN, "/story new The Heist")
    page = await visit(f"/community?at={HALL.community}&in={HALL.conversation}", ADMIN)
    await expect(page.get_by_text("story that is running here, The Heist")).to_be_visible()
    await expect(page.get_by_label("Scene note")).to_have_value("")
    await page.get_by_label("Scene note").fill("The vault floods.")
    await page.get_by_label("Time zone").fill("Asia/Tokyo")
    await page.get_by_role("button", name="Save settings").click()
    await expect(page.get_by_text("Saved.")).to_be_visible()
    await expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    await look(page, "story-settings")
    assert "floods" in await club.say(HALL, ADMIN, "/scene")

    await club.say(HALL, ADMIN, "/story archive")
    page.refusals.append(409)
    await page.get_by_label("Real time").select_option("off")
    await page.get_by_role("button", name="Save settings").click()
    await expect(page.get_by_text("has changed its story")).to_be_visible()
    assert "(UTC)" in await club.say(HALL, ADMIN, "/time")
    assert "quiet inn" in await club.say(HALL, ADMIN, "/scene")
