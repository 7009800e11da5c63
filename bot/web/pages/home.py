"""The first page, and the choice of a place."""

import asyncio

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.route import Route
from emorag.core.actions.account import places

_SCREENS = ("characters", "memory", "strategies", "personality", "community")


async def home(call: Call) -> web.Response:
    first = "/setup" if call.is_owner and call.site.settings.needs_setting_up else "/chat"
    return web.Response(status=303, headers={"Location": call.url(first)})


async def choose_place(call: Call) -> web.Response:
    ids = await places.communities(call.engine, call.caller)
    names = await asyncio.gather(*map(call.site.name_of, ids))
    communities = sorted(zip(names, ids, strict=True), key=lambda pair: pair[0].casefold())
    screen = screen if (screen := call.fields.text("screen")) in _SCREENS else "memory"
    return await call.page("places.html", communities=communities, screen=screen)


ROUTES = (Route("GET", "/", home, "own"), Route("GET", "/places", choose_place, "own"))
