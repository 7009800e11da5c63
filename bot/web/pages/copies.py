"""Dropping an edited copy, from its own page or from that of the original."""

from aiohttp import web

from emorag.bot.web.call import Call, Route
from emorag.core.actions.cast import copies
from emorag.core.text.language import say


@Route("POST", "/characters/{character}/drop-copy")
async def drop(call: Call) -> web.StreamResponse:
    await copies.drop(call.engine, call.caller, call.in_path("character"), call.fields.text("seen"))
    return await call.done(say("The copy is dropped, and the original is played again."))
