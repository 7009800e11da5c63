"""Personality reports, and muting or accepting a drift."""

from emorag.bot.commands.arguments import numbers
from emorag.bot.commands.cast.characters import NAME
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.memory.memories import listed
from emorag.bot.commands.spec import Option
from emorag.bot.mail.reports import report_message
from emorag.bot.report import words
from emorag.bot.words.markup import plain
from emorag.bot.words.results import report_price
from emorag.core.actions.cast import characters
from emorag.core.actions.memory import managing
from emorag.core.actions.reports import assessments, drifts
from emorag.core.text.language import Text
from emorag.core.text.words import counted

_YES = "yes"


@command("personality", Text("Show the latest personality report"), NAME, public=True)
async def personality(call: Call, name: str = "") -> None:
    character = await characters.find(call.engine, call.caller, name)
    if report := await assessments.latest_report(call.engine, call.caller, character):
        await call.invocation.respond(await report_message(report))
    else:
        await call.reply(f"{plain(character.name)} has no report here yet. See /assess.")


@command("assess", Text("Interview a character now and report on drift"), NAME, who=Text("admins"))
async def assess(call: Call, name: str = "") -> None:
    character, cost = await assessments.request_report(call.engine, call.caller, name)
    await call.reply(
        f"Interviewing {plain(character.name)}. That takes {report_price(cost)}. "
        "The report will come here."
    )


@command(
    "mute",
    Text("Stop memories from being recalled in this community"),
    Option("which", Text("Their numbers; default: those that the latest reports name")),
    Option("confirm", Text("Once you have seen which those are"), choices=(_YES,)),
    who=Text("admins"),
)
async def mute(call: Call, which: str = "", confirm: str = "") -> None:
    if (named := numbers(which)) or confirm == _YES:
        ids = await managing.mute(call.engine, call.caller, named)
        await call.reply(f"Muted {listed(ids)}. /unmute undoes it.")
    elif found := await drifts.culprits(call.engine, call.caller):
        quoted = [plain(words.suspect(*each, words.PUBLIC_MEMORY)) for each in found]
        opening = f"That would stop {counted(len(found), 'memory')} from being recalled here:"
        closing = "To go ahead: `/mute yes`. To mute only some, give their numbers."
        await call.reply("\n".join([opening, *quoted, closing]))
    else:
        await call.reply(managing.NOTHING_TO_MUTE)


@command(
    "accept",
    Text("Keep a character's drift, as the baseline for later reports"),
    NAME,
    Option("confirm", Text("It cannot be undone"), choices=(_YES,)),
    who=Text("admins"),
)
async def accept(call: Call, name: str = "", confirm: str = "") -> None:
    engine, caller = call.engine, call.caller
    character = await characters.find(engine, caller, name)
    who = plain(character.name)
    if confirm == _YES and await drifts.accept(engine, caller, character):
        await call.reply(f"Accepted. Later reports compare {who} with this one.")
    elif report := await drifts.acceptable(engine, caller, character):
        await call.reply(
            f"That keeps {who} {plain(words.more(report))}, and mutes nothing. The latest report "
            "becomes the baseline for later ones, which cannot be undone. "
            f"The next report takes {report_price(await assessments.cost(engine))}.\n"
            f"To go ahead: `/accept {character.id} yes`"
        )
    else:
        await call.reply(f"{who} has no drift to accept here. See /personality.")


@command(
    "unmute",
    Text("Undo /mute"),
    Option("which", Text("Their numbers; default: all")),
    who=Text("admins"),
)
async def unmute(call: Call, which: str = "") -> None:
    ids = await managing.unmute(call.engine, call.caller, numbers(which))
    await call.reply(f"Unmuted {listed(ids)}." if ids else "Nothing like that is muted.")
