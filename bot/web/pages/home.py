"""The first page, and the choice of a place."""

import asyncio

from aiohttp import web

from emorag.bot.web.call import Call, Route
from emorag.core.actions.account import places

_SCREENS = ("characters", "journal", "memory", "strategies", "personality", "community")


@Route("GET", "/", place="own")
async def home(call: Call) -> web.Response:
    first = "/setup" if call.is_owner and call.site.settings.needs_setting_up else "/chat"
    if not call.private.is_open:
        first = "/journal" if call.where.is_community else "/my-data"
    return web.Response(status=303, headers={"Location": call.url(first)})


@Route("GET", "/places", place="own")
async def choose_place(call: Call) -> web.Response:
    ids = await places.communities(call.engine, call.caller)
    names = await asyncio.gather(*map(call.site.name_of, ids))
    communities = sorted(zip(names, ids, strict=True), key=lambda pair: pair[0].casefold())
    screen = screen if (screen := call.fields.text("screen")) in _SCREENS else "memory"
    return await call.page("places.html", communities=communities, screen=screen)
