"""The gallery, and making a character there."""

import asyncio
from collections.abc import Sequence
from urllib.parse import quote

from aiohttp import web

from emorag.bot.web.call import MIB, Call
from emorag.bot.web.pages.characters import shared_route
from emorag.bot.words.results import for_readers
from emorag.core.actions.cast import authored, characters, files, profiles
from emorag.core.cast.character import Character
from emorag.core.text.language import say
from emorag.core.text.words import fold

_PAGE, _BLURB_CHARACTERS = 48, 600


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
    seen = [await authored.as_seen(call.engine, call.caller, each) for each, _ in shown]
    return await call.page(
        "characters.html",
        every=[each for each, _ in every],
        shown=shown,
        blurbs=await asyncio.to_thread(_blurbs, seen),
        search=search,
        following=start + _PAGE if found[start + _PAGE :] else None,
        most_bytes=files.MAX_UPLOAD_BYTES,
    )


def _blurbs(shown: Sequence[Character]) -> list[str]:
    profiles_shown = (each.profile for each in shown)
    texts = (each.description or each.personality or each.notes for each in profiles_shown)
    return [
        for_readers(each.profile, [text[:_BLURB_CHARACTERS]])[0]
        for each, text in zip(shown, texts, strict=True)
    ]


@shared_route("POST", "/characters", most_bytes=2 * MIB)
async def create(call: Call) -> web.StreamResponse:
    name, description = call.fields.text("name"), call.fields.text("description")
    narrator = bool(call.fields.text("narrator"))
    made = await profiles.create(call.engine, call.caller, name, description, narrator)
    return await call.done(
        say("{character} is made.", character=made.name), call.url(f"/characters/{quote(made.id)}")
    )
