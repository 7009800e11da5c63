"""The web app on a free port, a plain client for it, and a person at a real browser."""

import json
import os
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from emorag.bot.cli.shell import operator
from emorag.bot.control import Control
from emorag.bot.web.server import serving_web
from emorag.bot.words.results import login_link
from emorag.core.actions.account import logins
from emorag.core.actions.caller import Caller
from emorag.core.places.place import UNNAMED
from emorag.core.storage.people import preferences
from tests.support.club import Club, dm


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class _NoRestarts(Control):
    """Only `emorag run` has services to start again."""

    async def restart(self, settings):
        pass


class WebClub(Club):
    """A club that also serves the web app. `client` and `link` take a person, or None for the
    owner who logs in from the command line."""

    def __init__(self, **settings):
        super().__init__(**{"web_port": free_port(), **settings})

    async def __aenter__(self):
        await super().__aenter__()
        self.site = await self._stack.enter_async_context(
            serving_web(self.engine, [self], self.applied, _NoRestarts())
        )
        self.address = self.site.address
        return self

    async def link(self, person=None, place=None, is_new=False):
        """Unless the owner `is_new`, they have been asked their name, and kept the terminal's."""
        caller = Caller(person, place or dm(person)) if person else operator()
        if not (person or is_new):
            async with self.engine.database.transaction() as tx:
                await preferences.put(tx, caller.person.id, preferences.OWN_NAME, UNNAMED)
        return login_link(self.address, await logins.make_link(self.engine, caller, not person))

    async def client(self, person=None, is_new=False):
        client = await self._stack.enter_async_context(connected(self.address))
        assert (await client.log_in(await self.link(person, is_new=is_new))).status == 200
        return client


@dataclass
class Answered:
    status: int
    headers: dict
    body: bytes

    @property
    def text(self):
        return self.body.decode(errors="replace")

    @property
    def events(self):
        return [json.loads(line) for line in self.body.splitlines()]

    @property
    def error(self):
        return self.events[-1].get("error")


class Client:
    def __init__(self, session):
        self.session = session

    async def request(self, method, path, **options):
        async with self.session.request(method, path, allow_redirects=False, **options) as answer:
            return Answered(answer.status, answer.headers, await answer.read())

    async def get(self, path, **query):
        return await self.request("GET", path, params=query or None)

    async def post(self, path, fields=None, **more):
        return await self.request("POST", path, data=more if fields is None else fields)

    async def log_in(self, link):
        return await self.post("/login", token=link.partition("#")[2])


@asynccontextmanager
async def connected(address):
    # Without `unsafe`, the library keeps no cookies for an IP address.
    async with aiohttp.ClientSession(address, cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        yield Client(session)


async def look(page, name):
    """Checks that the screen fits a phone. With SCREENSHOTS set, saves pictures in that folder."""
    size, folder = page.viewport_size, os.environ.get("SCREENSHOTS")
    for width, height, scheme in ((1360, 860, "light"), (1360, 860, "dark"), (375, 740, "light")):
        await page.set_viewport_size({"width": width, "height": height})
        await page.emulate_media(color_scheme=scheme)
        await page.evaluate("() => scrollTo(0, 0)")
        assert await page.evaluate("() => document.documentElement.scrollWidth") <= width
        if folder:
            path = Path(folder) / f"{name}-{width}-{scheme}.png"
            await page.screenshot(path=path, full_page=True, animations="disabled")
    await page.set_viewport_size(size)
