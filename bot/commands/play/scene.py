"""Opening a scene, speaking and rolling dice in it, and having it drawn."""

from contextlib import nullcontext
from functools import partial

from emorag.bot.commands.cast.characters import character_names, name_and_role
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.mail.messages import File
from emorag.bot.words.markup import plain, spoken
from emorag.core.actions.admin import settings
from emorag.core.actions.caller import Caller, check_text
from emorag.core.actions.play import dice as dice_actions
from emorag.core.actions.play import drawing, personas, scenes
from emorag.core.actions.play.hearing import MAX_MESSAGE_CHARACTERS
from emorag.core.engine import Engine
from emorag.core.errors import EmoragError
from emorag.core.places.settings import NOTE
from emorag.core.text.language import Text, say


async def who_is_present(call: Call) -> str:
    here = await settings.current(call.engine, call.caller)
    return say("Present: {names:list}.", names=list(map(name_and_role, await here.cast())))


def _worded(greeting: scenes.Greeting) -> str:
    labelled = greeting.text and greeting.cast[1:]
    return f"**{plain(greeting.cast[0].name)}:** {greeting.text}" if labelled else greeting.text


@command(
    "start",
    Text("Meet the character"),
    Option("greeting", Text("Which greeting, by number")),
    public=True,
)
async def start(call: Call, greeting: str = "") -> None:
    # Telegram's deep links put their own word after /start.
    number = int(greeting) if greeting.isdecimal() and len(greeting) < 6 else 1
    opening = await scenes.start(call.engine, call.caller, number)
    show = call.echo if opening.is_in_the_scene else call.reply
    await show(_worded(opening) or say("The scene is open. See /help."))


@command(
    "say",
    Text("Speak to the character, even where the bot cannot read messages"),
    Option("text", Text("What you say or do"), required=True),
    public=True,
    speaks=True,
)
async def say_(call: Call, text: str) -> None:
    """Shows the chat a line that only the bot has seen."""
    if not call.invocation.unseen:
        return
    await call.chat.require_can_post()
    try:
        await check_text(call.engine, text, MAX_MESSAGE_CHARACTERS)
    except EmoragError:
        return  # The line's turn fails in the same way, and says why.
    persona = await personas.of(call.engine, call.caller)
    await call.reply(spoken(persona.name, text))


@command(
    "reset",
    Text("Start a new scene; memories are kept"),
    Option("confirm", Text("Needed if others have played in this one"), choices=("yes",)),
    public=True,
)
async def reset(call: Call, confirm: str = "") -> None:
    opening = await scenes.reset(call.engine, call.caller, confirm.lower() == "yes")
    await call.echo(say("A new scene begins. Memories are kept."), "", _worded(opening))


@command(
    "scene",
    Text("Show who is present, or set a note that every reply here follows"),
    Option("note", Text("The setting or situation, or - to clear it")),
    who=Text("admins set"),
)
async def scene(call: Call, note: str = "") -> None:
    async def worded(caller: Caller) -> list[str]:
        here = await settings.current(call.engine, caller)
        shown = here.chosen.get(NOTE, say("No scene note."))
        return [
            await who_is_present(call),
            plain(shown or say("The scene has a note for the model.")),
        ]

    if note:
        await settings.choose(call.engine, call.caller, NOTE, "" if note == "-" else note)
        await call.reply(*await worded(call.caller))
    else:
        await call.show(worded)


@command(
    "roll",
    Text("Roll dice for all to see, the characters too"),
    Option("dice", Text("Such as 2d6+3, and then what it is for. Default: d20")),
    public=True,
)
async def roll(call: Call, dice: str = "") -> None:
    name, thrown = await dice_actions.roll(call.engine, call.caller, dice)
    dice = (
        f"{thrown.formula} ({' '.join(thrown.purpose.split())})"
        if thrown.purpose
        else thrown.formula
    )
    rolled = plain(say("{name} rolls {dice}: {throws}", name=name, dice=dice, throws=thrown.shown))
    await call.echo(f"🎲 {rolled} = **{thrown.total}**")
    if narrator := await dice_actions.narrator_for_roll(call.engine, call.caller):
        await call.post_turn(
            partial(dice_actions.compose_outcome, call.engine, call.caller, narrator)
        )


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
    async with call.adapter.typing(call.place) if call.adapter else nullcontext():
        picture = await drawing.draw(call.engine, call.caller, subject)
    is_scene = subject.lower() in ("", drawing.SCENE)
    await call.reply(
        say("The scene.") if is_scene else say("A portrait."), files=[File("drawing.jpg", picture)]
    )
