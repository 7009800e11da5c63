"""What /help says."""

import difflib
from collections.abc import Mapping

from emorag.bot.commands.command import ANYONE, Call, Command
from emorag.bot.words.markup import plain
from emorag.core.actions.admin import settings
from emorag.core.errors import NotFoundError

LISTS = ("admin", "all")
# Each subject's commands, by example. The first part is what /help shows by itself.
_FOR_PLAYERS = {
    "Play": {
        "/persona Vey: a one-eyed smuggler": "be someone",
        "/roll 2d6+3": "roll dice",
    },
    "Steer": {
        "/retry shorter": "get another take",
        "/rewrite *She nods.*": "put a reply right",
        "/undo": "take back your turn",
    },
    "Memory": {
        "/remember I fear owls": "have it kept in mind",
        "/why": "see what a reply drew on",
        "/web": "see and correct what is remembered",
        "/privacy": "see, export or erase your data",
    },
}
_MORE_FOR_PLAYERS = {
    "Play": ("/start", "/say Good evening.", "/draw scene", "/reset"),
    "Steer": ("/continue",),
    "Memory": ("/memory owl", "/forget 12", "/notes", "/mood"),
    "More": ("/personality", "/usage", "/help retry"),
}
_FOR_ADMINS = {
    "Scenes": (
        "/scene It is midnight.",
        "/story new The Heist",
        "/channel length short",
        "/time Europe/Paris",
    ),
    "Characters": (
        "/character add anne",
        "/create Bob: a grumpy innkeeper",
        "/edit bob greeting Well?",
        "/delete bob",
        "/import",
        "/export holmes",
    ),
    "Models": (
        "/model character=holmes sampling=temperature 0.7",
        "/strategy adaptive",
        "/negotiation",
    ),
    "Reports": ("/assess", "/schedule weekly sunday", "/mute 12", "/unmute 12", "/accept holmes"),
    "People": ("/budget person 20000", "/manager add 1234", "/block add 1234", "/audit"),
    "The bot's owner": ("/allow discord:1234", "/disallow discord:1234"),
}


def _name_in(example: str) -> str:
    return example.split()[0][1:]


EXAMPLES = {
    _name_in(example): example
    for subjects in (_FOR_PLAYERS, _MORE_FOR_PLAYERS, _FOR_ADMINS)
    for examples in subjects.values()
    for example in examples
}


async def show(call: Call, commands: Mapping[str, Command], typed: str) -> None:
    name = typed.lower().removeprefix("/")
    if not name:
        await call.reply(*await _first_steps(call))
    elif name in commands:
        await call.reply(*_explained(commands[name]))
    elif name in ("admin", "admins"):
        await call.reply(*_listed(_FOR_ADMINS, commands))
    elif name == "all":
        subjects = {s: (*_FOR_PLAYERS.get(s, ()), *more) for s, more in _MORE_FOR_PLAYERS.items()}
        await call.reply(*_listed(subjects | _FOR_ADMINS, commands))
    else:
        raise unknown(name, commands)


def unknown(name: str, commands: Mapping[str, Command]) -> NotFoundError:
    near = difflib.get_close_matches(name[:32], commands, 1, 0.7)
    advice = f"Did you mean /{near[0]}?" if near else "See /help."
    return NotFoundError(f"There is no /{name[:32]}. {advice}")


async def _first_steps(call: Call) -> list[str]:
    here = await settings.current(call.engine, call.caller)
    names = plain(", ".join(character.name for character in await here.cast()))
    how = "just write" if call.place.private else "use the name, mention me or reply to me"
    said = [f"To talk to **{names}**, {how}. Put actions between asterisks."]
    for subject, examples in _FOR_PLAYERS.items():
        said += ["", f"**{subject}**", *(f"`{e}`: {does}" for e, does in examples.items())]
    return [
        *said,
        "",
        "`/help retry` explains a command. There are more in `/help all` and `/help admin`.",
    ]


def _listed(subjects: Mapping[str, tuple[str, ...]], commands: Mapping[str, Command]) -> list[str]:
    said = []
    for subject, examples in subjects.items():
        specs = [commands[_name_in(example)] for example in examples]
        said += [f"**{subject}**", *(f"/{spec.name}: {spec.summary}" for spec in specs), ""]
    return [*said, "`/help NAME` explains one, with an example."]


def _explained(command: Command) -> list[str]:
    options = [
        f"• `{option.name}`: {option.description}"
        + (f" ({', '.join(option.choices)})" if option.choices else "")
        for option in command.options
    ]
    who = [f"Who: {command.who}."] * (command.who != ANYONE)
    return [
        f"`{command.usage}`",
        f"{command.summary}.",
        *options,
        *who,
        f"Example: `{EXAMPLES[command.name]}`",
    ]
