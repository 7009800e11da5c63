"""Finding, reading and changing memories."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.rendering import zone_of
from emorag.bot.web.route import MIB, Route
from emorag.bot.web.where import EVERYWHERE
from emorag.bot.words.import_report import NARROW
from emorag.core.actions.cast import files
from emorag.core.actions.memory import browsing, managing
from emorag.core.emotion.vector import FEELINGS
from emorag.core.errors import InputError
from emorag.core.text.words import counted, one_of

_FILTERS = ("search", "person", "feeling", "since", "until", "only")
_ONLY: dict[str, browsing.Only] = {"": "", "pinned": "pinned", "muted": "muted"}
_DONE = {
    "pin": "Pinned",
    "unpin": "Unpinned",
    "mute": "Muted",
    "unmute": "Unmuted",
    "forget": "Forgot",
}
_MOST_AT_ONCE = 200


async def show(call: Call) -> web.Response:
    engine, caller = call.engine, call.caller
    character, cast = await call.character_asked_for()
    is_past = call.fields.text("part") == "past" or call.where.at == EVERYWHERE
    filters = {name: call.fields.text(name) for name in _FILTERS}
    if filters["search"]:
        await call.count(costly=False)
    found = await browsing.look(
        engine,
        caller,
        character,
        _wanted(call),
        canon=is_past,
        search=filters["search"],
        only=_ONLY[one_of(filters["only"], _ONLY)],
        start=call.fields.number("start"),
    )
    return await call.page(
        "memories.html",
        character=character,
        cast=cast,
        part="past" if is_past else "",
        filters=filters,
        found=found,
        people={} if is_past else await browsing.people(engine, caller, character),
        may_change=not is_past or managing.may_change_canon(caller, character),
    )


def _wanted(call: Call) -> browsing.Wanted:
    person, feeling = call.fields.text("person"), call.fields.text("feeling")
    bounds = {
        name: _start_of(call, text, days_after)
        for name, days_after in (("since", 0), ("until", 1))
        if (text := call.fields.text(name))
    }
    return browsing.Wanted(person or None, one_of(feeling, FEELINGS) if feeling else None, **bounds)


def _start_of(call: Call, text: str, days_after: int) -> float:
    try:
        day = date.fromisoformat(text) + timedelta(days_after)
        return datetime.combine(day, time(), zone_of(call.request)).timestamp()
    except (ValueError, OverflowError):
        raise InputError("Write a date as year-month-day, such as 2026-03-31.") from None


async def open_one(call: Call) -> web.Response:
    opened = await browsing.open_memory(call.engine, call.caller, call.number_in_path("memory"))
    return await call.page("memory.html", opened=opened, texts=managing.texts_of(opened.stored))


async def correct(call: Call) -> web.StreamResponse:
    edits = call.fields.edits(("text", "reply", "feeling"))
    await managing.correct(call.engine, call.caller, call.number_in_path("memory"), edits)
    return await call.done("The memory is corrected.")


async def change(call: Call) -> web.StreamResponse:
    how, ids = one_of(call.fields.text("how"), _DONE), call.fields.numbers("memory")
    if not 1 <= len(ids) <= _MOST_AT_ONCE:
        raise InputError(f"Tick from 1 to {_MOST_AT_ONCE} memories first.")
    changed = counted(len(await _apply(call, how, ids)), "memory")
    back_to = call.fields.text("character")
    go = call.url("/memory", character=back_to) if how == "forget" and back_to else None
    return await call.done(f"{_DONE[how]} {changed}.", go)


async def _apply(call: Call, how: str, ids: Sequence[int]) -> Sequence[int]:
    if how in ("pin", "unpin"):
        await managing.set_pinned(call.engine, call.caller, ids, how == "pin")
        return ids
    actions = {"mute": managing.mute, "unmute": managing.unmute, "forget": managing.forget}
    return await actions[how](call.engine, call.caller, ids)


async def add(call: Call) -> web.StreamResponse:
    character, text = call.fields.text("character"), call.fields.text("text")
    if not text:
        raise InputError("Write what the character should remember.")
    if call.fields.text("part") == "past" or call.where.at == EVERYWHERE:
        added = await files.add_memory(call.engine, call.caller, character, text)
        if where := NARROW.get(added.reach):
            return await call.done(f"It will be recalled only {where}, and is under “The story”.")
    else:
        await managing.remember(call.engine, call.caller, text, character)
    return await call.done("It will be remembered.")


ROUTES = (
    Route("GET", "/memory", show),
    Route("POST", "/memory", change),
    Route("POST", "/memory/new", add),
    Route("GET", "/memory/{memory:[0-9]+}", open_one),
    Route("POST", "/memory/{memory:[0-9]+}", correct, most_bytes=MIB),
)
