"""Asking for another take on the latest turn, or taking it back."""

from functools import partial

from emorag.bot.commands.arguments import whole_number
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.core.actions.play import retry as actions
from emorag.core.text.language import Text, say

_WHO = Text("that player, admins")


async def _reply_meant(call: Call, pressed: str) -> int | None:
    """A button carries the id of its reply. On Telegram, a command can reply to one."""
    used = call.invocation
    if used.pressed:
        return whole_number(pressed)
    return await actions.reply_shown_by(call.engine, used.replied_to) if used.replied_to else None


@command(
    "retry",
    Text("Have the last reply written again, or go back to an earlier take"),
    Option("hint", Text("What to change, such as: shorter")),
    Option("take", Text("The number of a take to go back to"), named=True),
    who=_WHO,
    costly=True,
)
async def retry(call: Call, hint: str = "", take: str = "") -> None:
    engine, caller, reply_id = call.engine, call.caller, await _reply_meant(call, hint)
    hint = "" if call.invocation.pressed else hint
    if not take and hint.isdecimal():
        take = hint
    if take:
        await call.post_change(actions.choosing_take(engine, caller, whole_number(take), reply_id))
        return
    compose = partial(actions.compose_retry, engine, caller, reply_id, hint)
    await call.post_turn(compose, previews=False)


@command("continue", Text("Have the character go on"), who=_WHO, costly=True)
async def continue_(call: Call) -> None:
    reply_id = await _reply_meant(call, str(call.invocation.arguments))
    await call.chat.go_on(call.caller, reply_id, call.whisper_back)


@command(
    "rewrite",
    Text("Give a reply your own words"),
    Option("text", Text("What the character says instead"), required=True),
    Option("message", Text("A link to an older reply. Default: the last"), named=True),
    who=_WHO,
)
async def rewrite(call: Call, text: str, message: str = "") -> None:
    reply_id = await _reply_meant(call, "")
    if message:
        # A link to a message ends in its id.
        number = message.rstrip("/").rpartition("/")[2]
        chat = call.place.conversation.partition("/")[0]
        shown = f"discord:{number}" if call.place.platform == "discord" else f"{chat}:{number}"
        reply_id = await actions.reply_shown_by(call.engine, shown)
    await call.chat.require_can_post()
    await call.post_change(actions.rewriting(call.engine, call.caller, text, reply_id))
    await call.reply(say("Rewritten. The characters remember the new words."))


@command("undo", Text("Take back the last turn"), who=_WHO)
async def undo(call: Call) -> None:
    await call.chat.take_back(partial(actions.undo, call.engine, call.caller))
    await call.reply(say("Undone: that turn is out of the story and the memory."))
