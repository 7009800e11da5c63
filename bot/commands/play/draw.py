"""A picture of the scene or of a character."""

from emorag.bot.commands.cast.characters import character_names
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.mail.messages import File
from emorag.core.actions.caller import Caller
from emorag.core.actions.play import drawing
from emorag.core.engine import Engine
from emorag.core.text.language import Text, say


async def _subjects(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    return [(drawing.SCENE, ""), (drawing.CHARACTER, ""), *await character_names(engine, caller)]


@command(
    "draw",
    Text("Have the present scene or a character drawn"),
    Option(
        "subject",
        Text("scene, character, or a character's name. Default: scene"),
        suggest=_subjects,
    ),
    public=True,
    slow=True,
    costly=True,
)
async def draw(call: Call, subject: str = "") -> None:
    async with call.outbox.adapters[call.place.platform].typing(call.place):
        picture = await drawing.draw(call.engine, call.caller, subject)
    is_scene = subject.lower() in ("", drawing.SCENE)
    await call.reply(
        say("The scene.") if is_scene else say("A portrait."), files=[File("drawing.jpg", picture)]
    )
