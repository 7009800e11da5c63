"""A character's recent replies, and the prompt behind each."""

from aiohttp import web

from emorag.bot.web.call import Call, Route
from emorag.bot.web.pages.characters import ONE, in_path
from emorag.core.actions.cast import prompts
from emorag.core.text.language import Text

_PARTS = {
    "instructions": Text("Main prompt"),
    "description": Text("Description"),
    "personality": Text("Personality summary"),
    "scenario": Text("Scenario"),
    "examples": Text("Examples of dialogue"),
    "lore": Text("Lore"),
    "note": Text("Character's note"),
    "closing": Text("Post-history instructions"),
    "story": Text("The story so far"),
    "ending": Text("How the last scene ended"),
    "memories": Text("Memories"),
    "facts": Text("Notes from the journal"),
    "lines": Text("Chat history"),
    "setting": Text("Scene note, company and personas"),
    "present": Text("Time, mood and quotes"),
    "request": Text("Guidance for this reply"),
    "cue": Text("The bot's cues"),
}
_ROLES = {"system": Text("System"), "user": Text("User"), "assistant": Text("Assistant")}


@Route("GET", f"{ONE}/prompts")
async def show_recent(call: Call) -> web.Response:
    character = await in_path(call)
    replies = await prompts.recent(call.engine, call.caller, character)
    return await call.page("character_prompts.html", character=character, replies=replies)


@Route("GET", ONE + "/prompts/{line:[0-9]+}", cost="search")
async def show(call: Call) -> web.Response:
    character = await in_path(call)
    sent = await prompts.behind(call.engine, call.caller, character, call.number_in_path("line"))
    return await call.page(
        "character_prompt.html", character=character, sent=sent, names=_PARTS, roles=_ROLES
    )
