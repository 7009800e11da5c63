"""How the bot behaves in a channel, and which model it uses."""

from emorag.bot.commands.arguments import WHERE, is_wide, reach
from emorag.bot.commands.cast.characters import character_names
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.bot.words.results import consequence
from emorag.core.actions.admin import settings
from emorag.core.actions.caller import Caller
from emorag.core.actions.cast import characters
from emorag.core.engine import Engine
from emorag.core.models.sampling import sampling_in_words
from emorag.core.places.switches import SWITCHES
from emorag.core.text.language import Text
from emorag.core.text.words import one_of


async def _values(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    values = dict.fromkeys(value for switch in SWITCHES.values() for value in switch.values)
    return [(v, " ".join(name for name, s in SWITCHES.items() if v in s.values)) for v in values]


async def _models(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    return [(name, "") for name in (settings.DEFAULT, *settings.offered_models(engine))]


@command(
    "channel",
    Text("Show or set when and how the characters answer here"),
    Option("setting", Text("What to set"), choices=tuple(SWITCHES)),
    Option("value", Text("Its new value"), suggest=_values),
    WHERE,
    who=Text("admins set"),
)
async def channel(call: Call, setting: str = "", value: str = "", where: str = "channel") -> None:
    if not value:
        here = await settings.current(call.engine, call.caller)
        names = [one_of(setting, SWITCHES)] if setting else SWITCHES
        await call.reply(*(_described(name, here.switch(name)) for name in names))
        return
    value = await settings.set_switch(call.engine, call.caller, setting, value, is_wide(where))
    notice = consequence(setting, value)
    await call.reply(f"`{setting}` is now **{value}** {reach(call, where)}. {notice}".strip())


def _described(name: str, value: str) -> str:
    switch = SWITCHES[name]
    numbers = all(map(str.isdecimal, switch.values))
    ordered = sorted(switch.values, key=int) if numbers else switch.values
    values = ", ".join([*ordered, *"…" * bool(switch.read)])
    return f"`{name}`: **{value}** ({values}): {switch.meaning}"


@command(
    "model",
    Text("Show or switch the model here, or give a character its own model, sampling and voice"),
    Option("name", Text("One that the owner offers"), suggest=_models),
    WHERE,
    Option("character", Text("Only for this character"), suggest=character_names, named=True),
    Option("sampling", Text("Such as temperature 0.7, top_p 0.9; or default"), named=True),
    Option("voice", Text("As the speech server names it; or default"), named=True),
    who=Text("admins switch"),
)
async def model(
    call: Call,
    name: str = "",
    where: str = "channel",
    character: str = "",
    sampling: str = "",
    voice: str = "",
) -> None:
    if character or sampling or voice:
        await _own_model(call, character, name, sampling, voice)
        return
    if name:
        await settings.set_model(call.engine, call.caller, name, is_wide(where))
        await call.reply(f"The model {reach(call, where)} is now **{plain(name)}**.")
        return
    here = await settings.current(call.engine, call.caller)
    offered = settings.offered_models(call.engine)
    others = ", ".join([settings.DEFAULT, *offered]) if offered else "none"
    own = [each for each in await here.cast() if here.model_of(each) is not here.model]
    await call.reply(
        f"The model here is **{plain(here.model.name)}**. On offer: {plain(others)}.",
        *(f"{plain(each.name)} uses **{plain(here.model_of(each).name)}**." for each in own),
    )


async def _own_model(call: Call, typed: str, name: str, sampling: str, voice: str) -> None:
    engine, caller = call.engine, call.caller
    who = await characters.find(engine, caller, typed)
    if sampling:
        await settings.set_sampling(engine, caller, who, sampling)
    if voice:
        await settings.set_voice(engine, caller, who, voice)
    if name:
        await settings.set_own_model(engine, caller, who, name)
    here = await settings.current(engine, caller)
    chosen = sampling_in_words(here.sampling_of(who))
    voice = here.voice_of(who)
    await call.reply(
        f"{plain(who.name)} uses **{plain(here.model_of(who).name)}**, "
        f"with {plain(chosen) or 'the usual sampling'}.",
        *([f"The voice is **{plain(voice)}**."] if voice else []),
    )
