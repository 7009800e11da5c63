import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.api import client_for, key_of
from tests.support.web import WebClub, free_port

# The browser must talk to the test's own server and to nothing else.
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
_MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
_PATIENCE_MILLISECONDS = 60_000


@pytest.fixture
async def club(home, model):
    async with WebClub() as club:
        yield club


@pytest.fixture
def addresses(platforms, home, monkeypatch):
    """Points both platforms at their stand-ins, and gives no token."""
    for platform in platforms:
        for name, value in platform.env.items():
            if not name.endswith("TOKEN"):
                monkeypatch.setenv(name, value)
    monkeypatch.setenv("EMORAG_WEB_PORT", str(free_port()))


@pytest.fixture
async def client(club):
    """Mara's client for the API."""
    async with client_for(club, await key_of(club)) as client:
        yield client


@pytest.fixture
async def browser():
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else ["chromium", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        missing = pytest.fail if "CHROMIUM" in os.environ else pytest.skip
        missing("No browser was found, so pages are not tested. Install Chromium, or set CHROMIUM.")
    expect.set_options(timeout=_PATIENCE_MILLISECONDS)
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=program, args=_OFFLINE + _MICROPHONE)


@pytest.fixture
async def open_link(browser):
    """Gives a function that logs in with a link in a new browser, and returns its page.

    Any error in the console fails the test, except for the statuses in `page.refusals`.
    """
    errors = []

    async def open_link(link):
        page = await (await browser.new_context(viewport={"width": 1360, "height": 860})).new_page()
        page.set_default_timeout(_PATIENCE_MILLISECONDS)
        page.refusals = []

        def note(message):
            expected = any(f"status of {status}" in message.text for status in page.refusals)
            if message.type == "error" and not expected:
                errors.append(f"{message.text} at {message.location['url']}")

        page.on("console", note)
        page.on("pageerror", errors.append)
        await page.goto(link)
        await page.get_by_role("button", name="Log in").click()
        await page.wait_for_url(lambda url: "/login" not in url)
        return page

    yield open_link
    assert errors == []


@pytest.fixture
def visit(club, open_link):
    """Gives a function that opens a path as a person, or as the owner."""

    async def visit(path, person=None):
        page = await open_link(await club.link(person))
        await page.goto(club.address + path)
        return page

    return visit
