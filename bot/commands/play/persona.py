"""Who a player is in the story."""

import re
from dataclasses import replace

from emorag.bot.commands.arguments import WHERE, is_wide, reach
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.caller import Caller
from emorag.core.actions.play import personas
from emorag.core.engine import Engine
from emorag.core.text.language import Text


async def _names(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    return [(each.name, "") for each in await personas.kept(engine, caller)]


@command(
    "persona",
    Text("Show, switch or describe who you play in this channel"),
    Option(
        "name", Text("Your name in the story, or - to be yourself"), phrase=True, suggest=_names
    ),
    Option("description", Text("What characters see; typed as text, put it after a colon")),
    replace(WHERE, named=True),
    Option("delete", Text("A persona to delete"), suggest=_names, named=True),
)
async def persona(
    call: Call, name: str = "", description: str = "", where: str = "channel", delete: str = ""
) -> None:
    engine, caller = call.engine, call.caller
    if delete:
        await call.reply(f"**{plain(await personas.delete(engine, caller, delete))}** is deleted.")
        return
    if name == "-":
        now = await personas.clear(engine, caller, is_wide(where))
    elif name or description:
        name, *rest = re.split(r"[:：\n]", name, maxsplit=1)
        description = description or "".join(rest).strip()
        now = await personas.take(engine, caller, name, description, is_wide(where))
    else:
        now = await personas.current(engine, caller)
    others = [each.name for each in await personas.kept(engine, caller) if each.name != now.playing]
    said = [
        f"{reach(call, where).capitalize()} you are **{plain(now.name)}**.",
        plain(now.description or ""),
        f"You also keep: {plain(', '.join(others))}. Switch with /persona NAME." * bool(others),
    ]
    await call.reply(*filter(None, said))
