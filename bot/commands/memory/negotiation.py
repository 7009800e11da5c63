"""Reading how the models settled a memory's emotion."""

from typing import Any

from emorag.bot.commands.arguments import whole_number
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.memory import recalling
from emorag.core.emotion.negotiation.outcome import GENERATOR, StoredNegotiation
from emorag.core.emotion.vector import FEELING_NAMES
from emorag.core.text.language import Text, say
from emorag.core.text.words import excerpt

# By what is stored.
_BASES = {
    "agreement": Text("agreement"),
    "one agreement": Text("one agreement"),
    "no agreement": Text("no agreement"),
    "no third model": Text("no third model"),
    "vote": Text("vote"),
    "tied vote": Text("tied vote"),
    "malformed answer": Text("malformed answer"),
    "no answer": Text("no answer"),
}


@command(
    "negotiation",
    Text("Show how models settled a memory's emotion"),
    Option("memory", Text("The memory's number; leave it out for a list")),
    who=Text("admins"),
)
async def negotiation(call: Call, memory: str = "") -> None:
    if memory:
        number = whole_number(memory.removeprefix("#"))
        stored = await recalling.negotiation(call.engine, call.caller, number)
        await call.reply(_heading(stored, 400), *map(_turn, stored.transcript))
        return
    found = await recalling.recent_negotiations(call.engine, call.caller)
    if not found:
        said = say("No memory here has been negotiated.")
        if call.engine.defaults.rater != "negotiated":
            said += " " + say("The bot's operator can turn that on with `EMORAG_RATER=negotiated`.")
        await call.reply(said)
        return
    await call.reply(
        say("The latest negotiations. Read one with /negotiation and its number."),
        *(_heading(stored, 80) for stored in found),
    )


def _heading(stored: StoredNegotiation, length: int) -> str:
    result = (
        FEELING_NAMES.get(stored.label or "", stored.label)
        if stored.resolved
        else say("unresolved")
    )
    basis, calls = (
        _BASES.get(stored.basis, stored.basis),
        say("calls: {number}", number=stored.calls),
    )
    line = plain(excerpt(stored.line, length))
    return f"**{stored.memory_id}.** {line}\n*{result} · {basis} · {calls}*"


def _turn(turn: dict[str, Any]) -> str:
    # A failure's own text names the operator's servers, so it stays in the log.
    said = plain(excerpt(turn["answer"], 600)) or say("*no answer*")
    heading = (
        say("Round {number}, generator", number=turn["round"])
        if turn["role"] == GENERATOR
        else say("Round {number}, discriminator", number=turn["round"])
    )
    return f"**{heading}** ({plain(turn['model'])}): {said}"
