"""Who a player is in the story."""

import re
from dataclasses import replace

from emorag.bot.commands.arguments import WHERE, is_wide
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.caller import Caller
from emorag.core.actions.play import personas
from emorag.core.engine import Engine
from emorag.core.text.language import Text, say, say_list


async def _names(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    return [(each.name, "") for each in await personas.kept(engine, caller)]


@command(
    "persona",
    Text("Show, switch or describe who you play in this channel"),
    Option(
        "name", Text("Your name in the story, or - to be yourself"), phrase=True, suggest=_names
    ),
    Option(
        "description",
        Text("What characters see, or - to clear it; typed as text, put it after a colon"),
    ),
    replace(WHERE, named=True),
    Option("delete", Text("A persona to delete"), suggest=_names, named=True),
)
async def persona(
    call: Call, name: str = "", description: str = "", where: str = "channel", delete: str = ""
) -> None:
    engine, caller = call.engine, call.caller
    if delete:
        gone = plain(await personas.delete(engine, caller, delete))
        await call.reply(say("**{persona}** is deleted.", persona=gone))
        return
    if name == "-":
        now = await personas.clear(engine, caller, is_wide(where))
    elif name or description:
        name, *rest = re.split(r"[:：\n]", name, maxsplit=1)
        description = description or "".join(rest).strip()
        wanted = "" if description == "-" else description or None
        now = await personas.take(engine, caller, name, wanted, is_wide(where))
    else:
        now = await personas.current(engine, caller)
    kept = await personas.kept(engine, caller)
    others = plain(say_list(each.name for each in kept if each.name != now.playing))
    said = [
        say("In this community you are **{persona}**.", persona=plain(now.name))
        if is_wide(where) and not call.place.private
        else say("Here you are **{persona}**.", persona=plain(now.name)),
        plain(now.description or ""),
        others and say("You also keep: {others}. Switch with /persona NAME.", others=others),
    ]
    await call.reply(*filter(None, said))
