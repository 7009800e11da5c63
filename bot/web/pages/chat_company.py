"""All around a web chat's lines: who is present, the speaker's mind, and the message box."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from urllib.parse import quote

from aiohttp import web

from emorag.bot.web import commands
from emorag.bot.web.call import KIB, Call, Route, cast_of
from emorag.bot.web.pages.chat_replies import CHAT, in_the_chat
from emorag.core.actions.account import places
from emorag.core.actions.admin import settings
from emorag.core.actions.caller import Caller
from emorag.core.actions.cast import characters
from emorag.core.actions.memory import recalling
from emorag.core.actions.play import faces, hearing, media, personas
from emorag.core.cast.character import Character
from emorag.core.engine import Engine
from emorag.core.text.language import say
from emorag.core.text.words import fold

_MOST_OFFERED = 30


async def around_the_lines(call: Call, reply: int | None) -> dict[str, object]:
    """What the header, the message box and the mind show. `reply` is the last on the page."""
    engine, caller = call.engine, call.caller
    mind, persona = await _mind(engine, caller, reply), await personas.of(engine, caller)
    own_name = await personas.name_of(engine, caller)
    return {
        **vars(mind),
        "face": mind.speaker and await faces.present_face(engine, caller.place, mind.speaker),
        "persona": persona,
        "personas": await personas.kept(engine, caller),
        "own_name": own_name,
        "asks_name": not (own_name or persona.playing),
        "guidance": await hearing.guidance_given(engine, caller),
        "attachable": media.kinds_opened(engine),
    }


@dataclass(frozen=True)
class _Mind:
    present: Sequence[Character]
    speaker: Character | None
    felt: recalling.Feelings | None
    behind: recalling.Behind | None


async def _mind(engine: Engine, caller: Caller, reply: int | None) -> _Mind:
    """That of whoever gave the reply. A narrator, or one who has left, shows no feelings."""
    behind = await recalling.last_recall(engine, caller, reply) if reply else None
    present = await (await settings.current(engine, caller)).cast()
    speaker, felt = behind.character if behind else present[0], None
    if speaker and not speaker.profile.narrator and speaker.id in (each.id for each in present):
        felt = await recalling.feelings(engine, caller, speaker.id)
    return _Mind(present, speaker, felt, behind)


@Route("POST", f"{CHAT}/why", place="own", cost="none")
async def explain(call: Call) -> web.StreamResponse:
    mind = await _mind(call.engine, await in_the_chat(call), call.fields.number("line"))
    return await call.fill("mind", "chat_speaker.html", **vars(mind))


@Route("POST", f"{CHAT}/persona", place="own")
async def set_persona(call: Call) -> web.StreamResponse:
    caller, name = await in_the_chat(call), call.fields.text("name")
    # An empty box clears only the description that it was showing.
    description = call.fields.text("description") or (
        "" if name == call.fields.text("shown") else None
    )
    async with call.site.taking_turns(caller.place):
        if name or description:
            now = await personas.take(call.engine, caller, name, description)
        else:
            now = await personas.clear(call.engine, caller)
    return await call.done(say("You play {persona} here.", persona=now.name))


@Route("POST", f"{CHAT}/cast", place="own")
async def change_cast(call: Call) -> web.StreamResponse:
    caller, change = await in_the_chat(call), call.fields.text("change")
    who = await characters.to_show(call.engine, caller, call.fields.text("who"))
    async with call.site.taking_turns(caller.place):
        await settings.change_cast(call.engine, caller, change, who.id)
    if change == "remove":
        return await call.done(say("{character} has left the scene.", character=who.name))
    return await call.done(
        say("{character} joins, and hears what is said from now on.", character=who.name)
    )


@Route("POST", f"{CHAT}/others", place="own", cost="none")
async def find_others(call: Call) -> web.StreamResponse:
    """Those who could join the scene, narrators first."""
    caller, wanted = await in_the_chat(call), fold(call.fields.text("search"))
    present = {each.id for each in await (await settings.current(call.engine, caller)).cast()}
    found = [
        each
        for each in await cast_of(call.engine, caller)
        if each.id not in present and wanted in fold(f"{each.name} {each.id}")
    ]
    found.sort(key=lambda each: not each.profile.narrator)
    return await call.fill(
        "others",
        "chat_others.html",
        others=found[:_MOST_OFFERED],
        more=len(found[_MOST_OFFERED:]),
    )


@Route("POST", f"{CHAT}/name", place="own")
async def rename(call: Call) -> web.StreamResponse:
    caller = await in_the_chat(call)
    name = await personas.rename(call.engine, caller, call.fields.text("name"))
    # The name is in the menu too, and a first greeting has been waiting for it.
    here = f"/chat/{quote(places.address_of(caller.place))}"
    return await call.done(say("The characters know you as {name}.", name=name), go=call.url(here))


@Route("POST", f"{CHAT}/complete", place="own", cost="none", most_bytes=4 * KIB)
async def complete(call: Call) -> web.StreamResponse:
    # A field loses the space at its end, which tells that a word is finished.
    text = call.fields.text("text") + " " * ("finished" in call.fields)
    command, found = await commands.complete(call.engine, await in_the_chat(call), text)
    return await call.answer.end(
        {
            "done": "",
            "usage": [command.usage, str(command.summary)] if command else None,
            "takes_a_file": bool(command and command.takes_a_file),
            "suggestions": list(map(asdict, found)),
        }
    )
