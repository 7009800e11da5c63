"""What a character has noted of a player, and how it has come to feel about them."""

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.route import Route
from emorag.core.actions.memory import browsing, notes, recalling
from emorag.core.emotion import relationship


async def show(call: Call) -> web.Response:
    engine, caller = call.engine, call.caller
    character, cast = await call.character_asked_for()
    people = await browsing.people(engine, caller, character)
    usual = caller.person.id if caller.person.id in people or not people else next(iter(people))
    person = call.fields.text("person", usual)
    return await call.page(
        "notes.html",
        character=character,
        cast=cast,
        part="notes",
        people=people,
        person=person,
        lasting=relationship.NAMES,
        sheet=await notes.sheet(engine, caller, character.id, person),
        standings=await recalling.relationships(engine, caller, character, person),
    )


async def correct(call: Call) -> web.StreamResponse:
    note, edit = call.number_in_path("note"), call.fields.edit("text")
    await notes.correct(call.engine, call.caller, note, edit.text, edit.based_on)
    return await call.done("The note is corrected.")


async def delete(call: Call) -> web.StreamResponse:
    await notes.delete(call.engine, call.caller, call.number_in_path("note"))
    return await call.done("The note is deleted.")


ROUTES = (
    Route("GET", "/memory/notes", show),
    Route("POST", "/memory/notes/{note}", correct),
    Route("POST", "/memory/notes/{note}/delete", delete),
)
