"""The public privacy policy. No turn is played here, so no named server is ever contacted."""

import pytest
from playwright.async_api import expect

from tests.support.club import HALL, MARA
from tests.support.web import WebClub, connected, look

CONTACT = "<b>olga_b@example.org</b>"


async def policy_of(club):
    async with connected(f"http://127.0.0.1:{club.applied.web_port}") as stranger:
        answer = await stranger.get("/privacy")
    assert answer.status == 200
    return answer.text.replace("&#39;", "'")


async def test_anyone_can_read_it_from_the_log_in_page(home, model, browser):
    async with WebClub(allow="", contact=CONTACT, retention_days=90) as club:
        page = await browser.new_page()
        await page.goto(club.address)
        await page.get_by_role("link", name="Privacy policy").click()
        await expect(page.get_by_text(CONTACT)).to_be_visible()
        await expect(page.locator("main")).to_contain_text("deleted after 90 days")
        await look(page, "privacy")


async def test_the_defaults_are_told_as_they_are(club):
    text = await policy_of(club)
    for words in ("kept until you erase it", "after 30 days", "given no contact", "not opened"):
        assert words in text
    assert "operator's own machines" in text and "127.0.0.1" not in text
    assert "harmful" not in text
    said = await club.say(HALL, MARA, "/privacy")
    assert "Contact" not in said and "127.0.0.1" not in said


async def test_it_and_the_command_follow_the_settings(home, model):
    settings = {
        "contact": CONTACT,
        "web_url": "https://rp.example.org",
        "model": "main@https://me:hunter22@main.example/v1",
        "fallback_model": "spare@https://openrouter.ai/api/v1",
        "moderation_url": "https://checks.example/v1",
        "vision_model": "eye@https://eyes.example/v1",
        "retention_days": 7,
    }
    async with WebClub(**settings) as club:
        page, said = await policy_of(club), await club.say(HALL, MARA, "/privacy")
    for text in (page, said):
        for words in ("main.example", "openrouter.ai (which passes", "checks.example", "7 days"):
            assert words in text
        assert "Pictures go to eyes.example" in text and "hunter22" not in text
    assert "harmful content" in page and "last up to 7 days" in page
    assert CONTACT in said and "https://rp.example.org/privacy" in said


@pytest.mark.parametrize(
    ("host", "is_outside"),
    [("93.184.215.14", True), ("192.168.1.9", False), ("host.docker.internal", False)],
)
async def test_only_a_local_address_counts_as_the_operators_own(home, host, is_outside):
    async with WebClub(OPENAI_BASE_URL=f"http://{host}:1/v1") as club:
        text = await policy_of(club)
    assert host not in text
    assert ("a server on the internet" in text, "own machines" in text) == (
        is_outside,
        not is_outside,
    )
