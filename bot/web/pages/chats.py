"""The list of a person's chats, searching them, and going on from an earlier place in one."""

import re
from urllib.parse import quote

from aiohttp import web
from markupsafe import Markup

from emorag.bot.web.call import Call, Route
from emorag.bot.web.pages.chat_replies import CHAT, in_the_chat
from emorag.bot.words import markdown
from emorag.core.actions.account import places
from emorag.core.actions.play import branches, chats, scenes
from emorag.core.actions.play.scenes import SceneId
from emorag.core.errors import InputError
from emorag.core.places.place import Place
from emorag.core.text.language import say
from emorag.core.text.words import excerpt_around

_GLIMPSE_CHARACTERS = 200


def path_of(place: Place) -> str:
    return f"/chat/{quote(places.address_of(place))}"


def scene_asked_for(call: Call, place: Place) -> SceneId | None:
    """As `SceneId.name` gives it."""
    if not (typed := call.fields.text("scene")):
        return None
    if not (named := re.fullmatch(r"([0-9]{1,9})\.(-?[0-9]{1,15})", typed)):
        raise InputError("That is not the address of a scene.")
    return SceneId(place.conversation, int(named[1]) or None, int(named[2]))


def _scene_in_form(call: Call, place: Place) -> SceneId:
    if (scene := scene_asked_for(call, place)) is None:
        raise InputError("That form is damaged. Reload the page and try again.")
    return scene


def _glimpse(text: str, search: str) -> Markup:
    """A little of a line as plain text, with the words that were searched for marked."""
    words = sorted(search.split(), key=len, reverse=True)
    shown = excerpt_around(markdown.parse(text).text, next(iter(words), ""), _GLIMPSE_CHARACTERS)
    pieces = re.split(f"(?i)({'|'.join(map(re.escape, words))})", shown) if words else [shown]
    mark = Markup("<mark>{}</mark>")
    return Markup().join(mark.format(e) if at % 2 else e for at, e in enumerate(pieces))


@Route("GET", "/chats", place="own")
async def show_all(call: Call) -> web.Response:
    engine, caller = call.engine, call.caller
    typed, before = call.fields.text("search"), call.fields.number("before")
    said_before = call.fields.number("said-before")
    if typed:
        await call.count(costly=False)
    return await call.page(
        "chats.html",
        search=typed,
        glimpse=_glimpse,
        listed=None if said_before else await chats.listed(engine, caller, typed, before),
        found=None if before else await chats.search(engine, caller, typed, before=said_before),
    )


@Route("POST", f"{CHAT}/search", place="own")
async def search(call: Call) -> web.StreamResponse:
    caller, typed = await in_the_chat(call), call.fields.text("search")
    found = await chats.search(
        call.engine, caller, typed, caller.place, call.fields.number("before")
    )
    return await call.fill("found", "chat_found.html", found=found, search=typed, glimpse=_glimpse)


@Route("POST", f"{CHAT}/take-up", place="own")
async def take_up(call: Call) -> web.StreamResponse:
    caller = await in_the_chat(call)
    async with call.site.taking_turns(caller.place):
        await scenes.take_up(call.engine, caller, _scene_in_form(call, caller.place))
    notice = say("This is the present scene again. The others are in your list of chats.")
    return await call.done(notice, go=call.url(path_of(caller.place)))


@Route("POST", f"{CHAT}/branch", place="own")
async def branch(call: Call) -> web.StreamResponse:
    caller, line = await in_the_chat(call), call.fields.number("line") or 0
    # One at a time for each person, since a long chat takes seconds to copy.
    async with call.site.one_at_a_time(f"branch {caller.person.id}"):
        new = await branches.branch(call.engine, caller, line)
    notice = say("This is a new branch. The original chat is as you left it.")
    return await call.done(notice, go=call.url(path_of(new)))


@Route("POST", f"{CHAT}/delete-scene", place="own")
async def delete_scene(call: Call) -> web.StreamResponse:
    caller = await in_the_chat(call)
    async with call.site.taking_turns(caller.place):
        await chats.delete(call.engine, caller, _scene_in_form(call, caller.place))
    return await call.done(say("That chat is gone, from memory too."))
