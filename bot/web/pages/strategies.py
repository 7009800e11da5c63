"""What each strategy would recall for a message, side by side."""

from aiohttp import web

from emorag.bot.web.call import EVERYWHERE, Call, Route
from emorag.core.actions.admin import settings
from emorag.core.actions.memory import browsing
from emorag.core.errors import InputError
from emorag.core.memory.ranking.strategies import STRATEGIES
from emorag.core.places.settings import STRATEGY


async def _choices(call: Call) -> dict[str, object]:
    return {
        "strategies": STRATEGIES,
        "in_use": (await settings.current(call.engine, call.caller)).strategy,
        "may_switch": call.where.is_admin and call.where.at != EVERYWHERE,
    }


@Route("GET", "/strategies")
async def show(call: Call) -> web.Response:
    character, cast = await call.character_asked_for()
    return await call.page(
        "strategies.html", character=character, cast=cast, query=None, **await _choices(call)
    )


@Route("POST", "/strategies")
async def compare(call: Call) -> web.StreamResponse:
    """With a strategy named, it switches to that one first."""
    engine, caller, message = call.engine, call.caller, call.fields.text("message")
    if switch_to := call.fields.text("strategy"):
        await settings.choose(engine, caller, STRATEGY, switch_to, not call.where.channel)
    elif not message:
        raise InputError("Type a message first.")
    character, _ = await call.character_asked_for()
    query, results = None, None
    if message:
        query, results = await browsing.compare_strategies(engine, caller, character, message)
    context = {"character": character, "query": query, "results": results, **await _choices(call)}
    return await call.fill("results", "strategies_results.html", False, **context)
