"""A picture of the scene or of a character."""

from emorag.bot.commands.cast.characters import character_names
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.mail.messages import File
from emorag.core.actions.caller import Caller
from emorag.core.actions.play import drawing
from emorag.core.engine import Engine


async def draw(call: Call, subject: str = "") -> None:
    async with call.outbox.adapters[call.place.platform].typing(call.place):
        picture = await drawing.draw(call.engine, call.caller, subject)
    is_scene = subject.lower() in ("", drawing.SCENE)
    await call.reply(
        "The scene." if is_scene else "A portrait.", files=[File("drawing.jpg", picture)]
    )


async def _subjects(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    return [(drawing.SCENE, ""), (drawing.CHARACTER, ""), *await character_names(engine, caller)]


COMMANDS = (
    Command(
        CommandSpec(
            "draw",
            "Have the present scene or a character drawn",
            (
                Option(
                    "subject",
                    "scene, character, or a character's name. Default: scene",
                    autocomplete=True,
                ),
            ),
            public=True,
        ),
        draw,
        suggestions={"subject": _subjects},
        slow=True,
        costly=True,
    ),
)
