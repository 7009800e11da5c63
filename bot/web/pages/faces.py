"""A character's sprites: their editor, and the pictures that it and the chat show."""

import asyncio
from functools import partial

from aiohttp import web

from emorag.bot.web.call import EVERYWHERE, KIB, Call, Route
from emorag.bot.web.pages.characters import MOST_PICTURE_BYTES, ONE, in_path
from emorag.core.actions.cast import files, sprites
from emorag.core.actions.play import faces
from emorag.core.cast.expressions import LABELS
from emorag.core.errors import InputError, NotFoundError
from emorag.core.text.language import say

_PIXELS, _HEAD_PIXELS = 640, 320
FACES = f"{ONE}/faces"


@Route("GET", FACES)
async def show(call: Call) -> web.Response:
    character = await in_path(call)
    return await call.page(
        "character_faces.html",
        character=character,
        groups=await sprites.by_feeling(call.engine, call.caller, character.id),
        labels=LABELS,
        most_bytes=files.MAX_UPLOAD_BYTES,
    )


@Route("GET", FACES + "/{face}/picture")
async def picture(call: Call) -> web.Response:
    character, key = await in_path(call), call.in_path("face")
    only_head = "head" in call.fields
    within = _HEAD_PIXELS if only_head else _PIXELS
    drawn = await faces.picture(
        call.engine, character.owner, character.id, key, "webp", within, only_head
    )
    if drawn is None:
        raise NotFoundError("That face is gone, or its picture is damaged.")
    headers = {"Cache-Control": "private, max-age=86400, immutable"}
    return web.Response(body=drawn, content_type="image/webp", headers=headers)


@Route("POST", FACES, most_bytes=MOST_PICTURE_BYTES)
async def save(call: Call) -> web.StreamResponse:
    label, replaces = call.fields.text("label"), call.fields.text("key") or None
    data = await asyncio.to_thread(call.fields.file("picture").file.read)
    await sprites.add(call.engine, call.caller, (await in_path(call)).id, label, data, replaces)
    return await call.done(say("The face is replaced.") if replaces else say("The face is added."))


@Route("POST", f"{FACES}/remove")
async def remove(call: Call) -> web.StreamResponse:
    label, key = call.fields.text("label"), call.fields.text("key")
    await sprites.remove(call.engine, call.caller, (await in_path(call)).id, label, key)
    return await call.done(say("The face is removed."))


@Route("POST", f"{FACES}/pack", most_bytes=files.MAX_UPLOAD_BYTES + 8 * KIB)
async def add_pack(call: Call) -> web.StreamResponse:
    engine, caller, file = call.engine, call.caller, call.fields.file("pack")
    character, everywhere = await in_path(call), call.where.at == EVERYWHERE
    async with call.site.one_at_a_time(f"import {caller.place.community}"):
        read = partial(asyncio.to_thread, file.file.read)
        material = await files.read_upload(engine, caller, file.filename, 0, read)
        if not material.sprites:
            raise InputError("That is not a sprite pack. Import it on the Characters screen.")
        wanted = files.Wanted(into=character.id, everywhere=everywhere)
        plan = await files.plan_import(engine, caller, material, wanted)
        result = await files.apply(engine, caller, plan)
    return await call.fill("imported", "imported.html", afresh=True, result=result, is_open=True)
