"""The gallery, and making or duplicating a character there."""

import asyncio
from urllib.parse import quote

from aiohttp import web

from emorag.bot.web.call import MIB, Call, Route
from emorag.bot.web.pages.characters import ONE, in_path
from emorag.bot.web.pages.importing import MOST_FILES, MOST_FILES_SENT, chats_with, plain_notes
from emorag.core.actions.cast import files, gallery, profiles
from emorag.core.text.language import say

_PAGE = 20
_ORDER_COOKIE = "order"


@Route("GET", "/characters")
async def show(call: Call) -> web.Response:
    engine, caller, fields = call.engine, call.caller, call.fields
    search, order, start = fields.text("search"), fields.text("order"), fields.number("start") or 0
    if not order and call.request.cookies.get(_ORDER_COOKIE) in gallery.ORDERS:
        order = call.request.cookies[_ORDER_COOKIE]
    tags = [tag for tag in fields.text("tags").split(",") if tag]
    found = await gallery.browse(engine, caller, search, tags, order or "name")
    shown = found.fitting[start : start + _PAGE]
    notes = (plain_notes(each.profile.only_names, each.profile.notes) for each in shown)
    return await call.page(
        "characters.html",
        found=found,
        shown=shown,
        notes=await asyncio.to_thread(list, notes),
        chats=await chats_with(call, shown),
        can_duplicate={each.id for each in shown if gallery.may_duplicate(engine, caller, each)},
        asked={"search": search, "order": order, "tags": ",".join(tags)},
        orders=gallery.ORDERS,
        following=start + _PAGE if found.fitting[start + _PAGE :] else None,
        most={"bytes": files.MAX_UPLOAD_BYTES, "files": MOST_FILES, "sent": MOST_FILES_SENT},
    )


@Route("POST", "/characters", most_bytes=2 * MIB)
async def create(call: Call) -> web.StreamResponse:
    name, description = call.fields.text("name"), call.fields.text("description")
    narrator = bool(call.fields.text("narrator"))
    made = await profiles.create(call.engine, call.caller, name, description, narrator)
    return await call.done(
        say("{character} is made.", character=made.name), call.url(f"/characters/{quote(made.id)}")
    )


@Route("POST", f"{ONE}/duplicate")
async def duplicate(call: Call) -> web.StreamResponse:
    async with call.site.one_at_a_time(f"import {call.caller.place.community}"):
        made = await gallery.duplicate(call.engine, call.caller, call.in_path("character"))
    return await call.done(
        say("This is the duplicate. Its id is {id}.", id=made.id),
        call.url(f"/characters/{quote(made.id)}"),
    )


@Route("GET", f"{ONE}/whole/picture")
async def portrait(call: Call) -> web.Response:
    character = await in_path(call)
    headers = {"Cache-Control": "private, max-age=86400"}
    if picture := await gallery.portrait(call.engine, character):
        return web.Response(body=picture, content_type="image/webp", headers=headers)
    drawn = await call.html("monogram.html", name=character.name, is_tall=True)
    return web.Response(text=drawn, content_type="image/svg+xml", headers=headers)
