"""The gallery, and making a character there."""

from urllib.parse import quote

from aiohttp import web

from emorag.bot.web.call import MIB, Call
from emorag.bot.web.pages.characters import shared_route
from emorag.core.actions.cast import characters, files, profiles
from emorag.core.text.language import say
from emorag.core.text.words import fold

_PAGE = 48


@shared_route("GET", "/characters")
async def gallery(call: Call) -> web.Response:
    every = await characters.gallery(call.engine, call.caller)
    search, start = call.fields.text("search"), call.fields.number("start") or 0
    found = [
        (each, plays)
        for each, plays in every
        if (plays or call.where.is_admin)
        and fold(search) in fold(" ".join((each.id, *each.profile.names)))
    ]
    shown = found[start : start + _PAGE]
    return await call.page(
        "characters.html",
        every=[each for each, _ in every],
        shown=shown,
        blurbs=[each.profile.notes for each, _ in shown],
        search=search,
        following=start + _PAGE if found[start + _PAGE :] else None,
        most_bytes=files.MAX_UPLOAD_BYTES,
    )


@shared_route("POST", "/characters", most_bytes=2 * MIB)
async def create(call: Call) -> web.StreamResponse:
    name, description = call.fields.text("name"), call.fields.text("description")
    narrator = bool(call.fields.text("narrator"))
    made = await profiles.create(call.engine, call.caller, name, description, narrator)
    return await call.done(
        say("{character} is made.", character=made.name), call.url(f"/characters/{quote(made.id)}")
    )
