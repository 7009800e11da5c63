"""How the bot behaves in a channel, and which model it uses."""

from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.commands.where import WHERE, choose
from emorag.bot.markup import plain
from emorag.bot.model_pool import label
from emorag.bot.venue import MODEL, SWITCHES, Venue

_DEFAULT = "default"


async def channel(call: Call, setting: str = "", value: str = "", where: str = "channel") -> None:
    if not value:
        await call.reply(
            *(
                f"`{name}`: **{call.venue.switch(name)}** ({', '.join(sorted(values))})"
                for name, values in SWITCHES.items()
            )
        )
        return
    await call.require_admin()
    value = chosen(value.lower(), SWITCHES[chosen(setting, tuple(SWITCHES))])
    reach = await choose(call, setting, value, where)
    heard = setting == "answer" and value != "addressed"
    notice = " Tell your players: all that is said there is now remembered." * heard
    await call.reply(f"`{setting}` is now **{value}** {reach}.{notice}")


async def model(call: Call, name: str = "", where: str = "channel") -> None:
    offered = {label(spec): spec for spec in call.engine.settings.models}
    if not name:
        others = ", ".join([_DEFAULT, *offered]) if offered else "none"
        await call.reply(
            f"The model here is **{plain(call.venue.model.name)}**. On offer: {plain(others)}."
        )
        return
    await call.require_admin()
    reach = await choose(call, MODEL, offered.get(chosen(name, (_DEFAULT, *offered))), where, name)
    await call.reply(f"The model {reach} is now **{plain(name)}**.")


async def _values(venue: Venue) -> list[tuple[str, str]]:
    return list({value: name for name, values in SWITCHES.items() for value in values}.items())


async def _models(venue: Venue) -> list[tuple[str, str]]:
    return [(name, "") for name in (_DEFAULT, *map(label, venue.engine.settings.models))]


COMMANDS = (
    Command(
        CommandSpec(
            "channel",
            "Show or set when and how the characters answer here",
            (
                Option("setting", "What to set", choices=tuple(SWITCHES)),
                Option("value", "Its new value", autocomplete=True),
                WHERE,
            ),
        ),
        channel,
        who="admins set",
        suggestions={"value": _values},
    ),
    Command(
        CommandSpec(
            "model",
            "Show or switch the model, among those that the owner offers",
            (Option("name", "The model", autocomplete=True), WHERE),
        ),
        model,
        who="admins switch",
        suggestions={"name": _models},
    ),
)
