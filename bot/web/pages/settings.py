"""The settings of a community, a channel or a person's own chats."""

import asyncio

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.route import Route
from emorag.bot.web.where import EVERYWHERE
from emorag.bot.words.results import consequence
from emorag.core.actions.admin import choices, settings
from emorag.core.actions.cast import characters
from emorag.core.actions.forms import Edit
from emorag.core.actions.play import stories
from emorag.core.memory.ranking.strategies import STRATEGIES
from emorag.core.models.sampling import RANGES
from emorag.core.places import place_settings
from emorag.core.places.switches import SWITCHES
from emorag.core.text.clock import time_zones


async def _page(call: Call, template: str, **context: object) -> web.Response:
    if call.where.at == EVERYWHERE:
        return web.Response(status=303, headers={"Location": call.url("/community/usage")})
    return await call.page(
        template,
        **context,
        names=place_settings,
        choices=await choices.of_place(call.engine, call.caller),
        story=(await stories.shelf(call.engine, call.caller)).running,
        characters=await characters.available(call.engine, call.caller),
        models=list(settings.offered_models(call.engine)),
    )


async def show(call: Call) -> web.Response:
    zones = (await asyncio.to_thread(time_zones)).values()
    return await _page(call, "settings.html", switches=SWITCHES, strategies=STRATEGIES, zones=zones)


async def show_models(call: Call) -> web.Response:
    return await _page(
        call,
        "settings_models.html",
        ranges=RANGES,
        usual_voice=call.engine.defaults.speech_voice,
        can_speak=call.engine.media.synthesiser is not None,
    )


async def save(call: Call) -> web.StreamResponse:
    engine, fields, cast = call.engine, call.fields, place_settings.CHARACTER
    edits = fields.edits(await choices.of_place(engine, call.caller))
    if cast in edits:
        edits[cast] = Edit(",".join(filter(None, fields.texts(cast))), edits[cast].based_on)
    saved = await choices.save(engine, call.caller, edits, fields.number("story"))
    notes = [consequence(name, value) for name, value in saved.items() if value]
    notice = " ".join(["Saved.", *filter(None, notes)]).replace("`", "")
    return await call.done(notice if saved else "Nothing was changed.")


ROUTES = (
    Route("GET", "/community", show),
    Route("GET", "/community/models", show_models),
    Route("POST", "/community/settings", save),
)
