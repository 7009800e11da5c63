"""A private chat with one character, beside its mood and what it recalled."""

from dataclasses import replace
from functools import wraps
from urllib.parse import quote

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.pages.chat_replies import in_the_chat, under_way
from emorag.bot.web.route import Handler, Route
from emorag.bot.web.where import OWN
from emorag.core.actions.account import places
from emorag.core.actions.cast import characters
from emorag.core.actions.forms import version
from emorag.core.actions.memory import recalling
from emorag.core.actions.play import faces, message_changes, personas, retry, scenes, speech
from emorag.core.errors import ConflictError


def _with_the_character(handler: Handler) -> Handler:
    """Puts the caller into their chat with the character in the path."""

    @wraps(handler)
    async def handle(call: Call) -> web.StreamResponse:
        call = replace(call, caller=await in_the_chat(call))
        if call.request.method == "GET":
            return await handler(call)
        async with call.site.taking_turns(call.caller.place):
            return await handler(call)

    return handle


async def open_latest(call: Call) -> web.Response:
    at_home = replace(call, where=replace(call.where, at=OWN))
    character, _ = await at_home.character_asked_for()
    return web.Response(status=303, headers={"Location": call.url(f"/chat/{quote(character.id)}")})


async def show(call: Call) -> web.Response:
    engine, caller, before = call.engine, call.caller, call.fields.number("before")
    # In this order, a reply that is stored meanwhile cannot be missing from both.
    coming = await under_way(call.site, caller.place) if before is None else {}
    transcript = await scenes.transcript(engine, caller, before)
    replies = [line.id for line in transcript.lines if line.character_key]
    said = next((line.text for line in reversed(transcript.lines) if not line.character_key), "")
    return await call.page(
        "chat.html",
        transcript=transcript,
        character=transcript.character,
        under_way=coming,
        is_latest=before is None,
        cast=[each for each, plays in await characters.gallery(engine, caller) if plays],
        felt=await recalling.feelings(engine, caller, transcript.character.id),
        face=await faces.present_face(engine, caller.place, transcript.character),
        can_speak=await speech.is_possible(engine, caller.place, transcript.character),
        speaks=await speech.is_wanted(engine, caller.place, transcript.character, said),
        behind=await recalling.last_recall(engine, caller, replies[-1]) if replies else None,
        persona=await personas.of(engine, caller),
        personas=await personas.kept(engine, caller),
    )


async def choose_take(call: Call) -> web.StreamResponse:
    take, reply = call.fields.number("take") or 0, call.fields.number("line")
    await retry.choose_take(call.engine, call.caller, take, reply)
    return await call.done()


async def undo(call: Call) -> web.StreamResponse:
    await retry.undo(call.engine, call.caller, reply_id=call.fields.number("line"))
    return await call.done("That turn is gone, from memory too.")


async def edit(call: Call) -> web.StreamResponse:
    line, text = call.fields.number("line") or 0, call.fields.edit("text")
    await message_changes.edit_line(call.engine, call.caller, line, text)
    return await call.done("Saved. Memory follows the new words.")


async def greet(call: Call) -> web.StreamResponse:
    """A greeting is named by its version, since the list may have changed since it was shown."""
    character = await characters.to_show(call.engine, call.caller, call.caller.place.character)
    versions, wanted = list(map(version, character.profile.greetings)), call.fields.text("greeting")
    if wanted and wanted not in versions:
        raise ConflictError("That greeting has been changed or removed. Reload the page.")
    await scenes.start(call.engine, call.caller, versions.index(wanted) + 1 if wanted else 1)
    return await call.done()


async def reset(call: Call) -> web.StreamResponse:
    await scenes.reset(call.engine, call.caller)
    return await call.done("A new scene begins. Memories are kept.")


async def set_persona(call: Call) -> web.StreamResponse:
    name, description = call.fields.text("name"), call.fields.text("description")
    if name or description:
        now = await personas.take(call.engine, call.caller, name, description)
    else:
        now = await personas.clear(call.engine, call.caller)
    return await call.done(f"You play {now.name} here.")


async def explain(call: Call) -> web.StreamResponse:
    caller = places.alone_with(call.caller, call.in_path("character"))
    behind = await recalling.last_recall(call.engine, caller, call.fields.number("line"))
    return await call.fill("behind", "chat_behind.html", behind=behind)


_CHAT = "/chat/{character}"
_CHANGES = {
    "take": choose_take,
    "undo": undo,
    "edit": edit,
    "greet": greet,
    "reset": reset,
    "persona": set_persona,
}
ROUTES = (
    Route("GET", "/chat", open_latest, "own"),
    Route("GET", _CHAT, _with_the_character(show), "own"),
    Route("POST", f"{_CHAT}/why", explain, "own", "none"),
    *(
        Route("POST", f"{_CHAT}/{name}", _with_the_character(handler), "own")
        for name, handler in _CHANGES.items()
    ),
)
