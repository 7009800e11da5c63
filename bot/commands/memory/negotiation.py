"""Reading how the models settled a memory's emotion."""

from typing import Any

from emorag.bot.commands.arguments import whole_number
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.memory import recalling
from emorag.core.emotion.negotiation.outcome import StoredNegotiation
from emorag.core.text.language import Text
from emorag.core.text.words import excerpt


@command(
    "negotiation",
    Text("Show how models settled a memory's emotion"),
    Option("memory", Text("The memory's number; leave it out for a list")),
    who=Text("admins"),
)
async def negotiation(call: Call, memory: str = "") -> None:
    await (_show(call, memory) if memory else _list(call))


async def _list(call: Call) -> None:
    found = await recalling.recent_negotiations(call.engine, call.caller)
    if not found:
        off = call.engine.defaults.rater != "negotiated"
        cure = " The bot's operator can turn that on with `EMORAG_RATER=negotiated`." if off else ""
        await call.reply(f"No memory here has been negotiated.{cure}")
        return
    await call.reply(
        "The latest negotiations. Read one with /negotiation and its number.",
        *(_heading(stored, 80) for stored in found),
    )


async def _show(call: Call, memory: str) -> None:
    number = whole_number(memory.removeprefix("#"))
    stored = await recalling.negotiation(call.engine, call.caller, number)
    await call.reply(_heading(stored, 400), *map(_turn, stored.transcript))


def _heading(stored: StoredNegotiation, length: int) -> str:
    result = stored.label if stored.resolved else "unresolved"
    return (
        f"**{stored.memory_id}.** {plain(excerpt(stored.line, length))}\n"
        f"*{result} · {stored.basis} · calls: {stored.calls}*"
    )


def _turn(turn: dict[str, Any]) -> str:
    # A failure's own text names the operator's servers, so it stays in the log.
    said = plain(excerpt(turn["answer"], 600)) or "*no answer*"
    return f"**Round {turn['round']}, {turn['role']}** ({plain(turn['model'])}): {said}"
