"""A character's lore: its entries, and which of them a line calls up."""

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.pages.characters import ONE, in_path, shared_route
from emorag.bot.web.route import MIB
from emorag.core.actions.cast import lore

_PAGE = 40


async def show(call: Call) -> web.Response:
    character = await in_path(call)
    search, start = call.fields.text("search"), call.fields.number("start") or 0
    found = [*(await lore.entries(call.engine, call.caller, character.id, search)).items()]
    return await call.page(
        "character_lore.html",
        character=character,
        entries=found[start : start + _PAGE],
        new=lore.NEW_ENTRY,
        search=search,
        following=start + _PAGE if found[start + _PAGE :] else None,
    )


async def save(call: Call) -> web.StreamResponse:
    handle, edits = call.fields.text("entry") or None, call.fields.edits(lore.NEW_ENTRY)
    await lore.save_entry(call.engine, call.caller, (await in_path(call)).id, handle, edits)
    return await call.done("The entry is saved.")


async def delete(call: Call) -> web.StreamResponse:
    handle, shown = call.fields.text("entry"), call.fields.edits(lore.NEW_ENTRY)
    await lore.delete_entry(call.engine, call.caller, (await in_path(call)).id, handle, shown)
    return await call.done("The entry is deleted.")


async def try_line(call: Call) -> web.StreamResponse:
    line = call.fields.text("line")
    fired = await lore.try_line(call.engine, call.caller, (await in_path(call)).id, line)
    return await call.fill("fired", "character_fired.html", fired=fired)


ROUTES = (
    shared_route("GET", f"{ONE}/lore", show),
    shared_route("POST", f"{ONE}/lore", save, most_bytes=2 * MIB),
    shared_route("POST", f"{ONE}/lore/delete", delete, most_bytes=2 * MIB),
    shared_route("POST", f"{ONE}/lore/try", try_line),
)
