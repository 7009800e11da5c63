"""Who a player is in the story."""

import re

from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.core.errors import InputError
from emorag.core.storage import members
from emorag.core.text import fold, tidy_name

MAX_PERSONA_CHARACTERS = 600


async def persona(call: Call, name: str = "", description: str = "") -> None:
    database, community, person = call.engine.database, call.place.community, call.sender.id
    if name == "-":
        async with database.transaction() as tx:
            await members.set_persona(tx, community, person, None, None)
    elif name or description:
        name, *rest = re.split(r"[:：\n]", name or await call.player_name(), maxsplit=1)
        name, description = tidy_name(name), description or "".join(rest).strip()
        await call.vet(f"{name} {description}", MAX_PERSONA_CHARACTERS)
        taken = {
            fold(each) for character in await call.venue.cast() for each in character.profile.names
        }
        if fold(name) in taken:
            raise InputError("A character here has that name. Choose another.")
        async with database.transaction() as tx:
            await members.set_persona(tx, community, person, name, description or None)
    known = await members.among(database, community, [person])
    about = known[person]["persona_text"] if known else None
    await call.reply(f"Here you are **{plain(await call.player_name())}**.", plain(about or ""))


COMMANDS = (
    Command(
        CommandSpec(
            "persona",
            "Show or set who you play in this community",
            (
                Option("name", "Your name in the story, or - to clear it", phrase=True),
                Option("description", "What characters see; typed as text, put it after a colon"),
            ),
        ),
        persona,
    ),
)
