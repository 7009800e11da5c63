"""A private chat with one character, beside its mood and what it recalled."""

import asyncio
import base64
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, unquote

from aiohttp import web

from emorag.bot.web.call import OWN, Call, Handler, Route
from emorag.bot.web.pages.chat_company import around_the_lines
from emorag.bot.web.pages.chat_replies import CHAT, in_the_chat, under_way
from emorag.bot.web.pages.chats import path_of, scene_asked_for
from emorag.core.actions.account import places
from emorag.core.actions.cast import characters
from emorag.core.actions.forms import version
from emorag.core.actions.play import (
    chats,
    drawing,
    message_changes,
    personas,
    retry,
    scenes,
    speech,
)
from emorag.core.errors import ConflictError, InputError
from emorag.core.text.language import say

_LAST_CHAT = "chat"
"""The cookie with the address of the chat that the person last opened."""


def _with_the_character(handler: Handler) -> Handler:
    """Puts the caller into their chat with the character in the path."""

    async def handle(call: Call) -> web.StreamResponse:
        call = replace(call, caller=await in_the_chat(call))
        if call.request.method == "GET":
            return await handler(call)
        async with call.site.taking_turns(call.caller.place):
            return await handler(call)

    return handle


@Route("GET", "/chat", place="own")
async def open_latest(call: Call) -> web.Response:
    if places.BRANCH in (last := unquote(call.request.cookies.get(_LAST_CHAT, ""))):
        with suppress(InputError):
            place = (await chats.enter(call.engine, call.caller, last)).place
            return web.Response(status=303, headers={"Location": call.url(path_of(place))})
    at_home = replace(call, where=replace(call.where, at=OWN))
    character, _ = await at_home.character_asked_for()
    return web.Response(status=303, headers={"Location": call.url(f"/chat/{quote(character.id)}")})


@Route("GET", CHAT, place="own")
@_with_the_character
async def show(call: Call) -> web.Response:
    engine, caller, number = call.engine, call.caller, call.fields.number
    part = scenes.Part(
        scene=scene_asked_for(call, caller.place),
        around=number("line"),
        before=number("before"),
        after=number("after"),
        count=number("count"),
    )
    # In this order, a reply that is stored meanwhile cannot be missing from both.
    coming = await under_way(call.site, caller.place)
    transcript = await scenes.transcript(engine, caller, part)
    replies = [line.id for line in transcript.lines if line.character_key]
    said = next((line.text for line in reversed(transcript.lines) if not line.character_key), "")
    place, speakers = caller.place, transcript.characters.items()
    return await call.page(
        "chat.html",
        here=path_of(caller.place),
        is_branch=places.BRANCH in places.address_of(caller.place),
        sought=part.around,
        transcript=transcript,
        character=transcript.character,
        under_way=coming if transcript.is_present else {},
        is_latest=transcript.is_present,
        voiced=[key for key, each in speakers if await speech.is_possible(engine, place, each)],
        speaking=[key for key, e in speakers if await speech.is_wanted(engine, place, e, said)],
        **await around_the_lines(call, replies[-1] if replies else None),
    )


@Route("POST", f"{CHAT}/take", place="own")
@_with_the_character
async def choose_take(call: Call) -> web.StreamResponse:
    take, reply = call.fields.number("take") or 0, call.fields.number("line")
    await retry.choose_take(call.engine, call.caller, take, reply)
    return await call.done()


@Route("POST", f"{CHAT}/edit", place="own")
@_with_the_character
async def edit(call: Call) -> web.StreamResponse:
    line, text = call.fields.number("line") or 0, call.fields.edit("text")
    await message_changes.edit_line(call.engine, call.caller, line, text)
    return await call.done(say("Saved. Memory follows the new words."))


@Route("POST", f"{CHAT}/greet", place="own")
@_with_the_character
async def greet(call: Call) -> web.StreamResponse:
    """A greeting is named by its version, since the list may have changed since it was shown."""
    await personas.require_name(call.engine, call.caller)
    character = await characters.find(call.engine, call.caller)
    versions, wanted = list(map(version, character.profile.greetings)), call.fields.text("greeting")
    if wanted and wanted not in versions:
        raise ConflictError("That greeting has been changed or removed. Reload the page.")
    await scenes.start(call.engine, call.caller, versions.index(wanted) + 1 if wanted else 1)
    return await call.done()


@Route("POST", f"{CHAT}/reset", place="own")
@_with_the_character
async def reset(call: Call) -> web.StreamResponse:
    await personas.require_name(call.engine, call.caller)
    await scenes.reset(call.engine, call.caller)
    notice = say("A new scene begins. Memories are kept.")
    return await call.done(notice, go=call.url(path_of(call.caller.place)))


@Route("POST", f"{CHAT}/listen", place="own", cost="model")
async def read_aloud(call: Call) -> web.StreamResponse:
    reply = call.fields.number("line") or 0
    sound = await speech.read_aloud(call.engine, await in_the_chat(call), reply)
    return await _with_file(
        call, "audio/wav", await asyncio.to_thread(sound.written, "WAV", "PCM_16")
    )


@Route("POST", f"{CHAT}/draw", place="own", cost="model")
async def draw(call: Call) -> web.StreamResponse:
    subject = call.fields.text("subject")
    picture = await drawing.draw(call.engine, await in_the_chat(call), subject)
    return await _with_file(call, "image/jpeg", picture)


async def _with_file(call: Call, media_type: str, data: bytes) -> web.StreamResponse:
    """Sound and drawings travel inside the answer, and are kept nowhere."""
    file = {"type": media_type, "data": base64.b64encode(data).decode()}
    return await call.answer.end({"done": "", "afresh": False, "file": file})
