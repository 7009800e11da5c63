"""Letting chats and people in."""

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.core.actions.admin import access
from emorag.core.text.language import Text, say

_TARGET = Option("id", Text("As shown in the refusal; default: this server or group"))


async def _set_allowed(call: Call, typed: str, allowed: bool) -> str:
    target = typed.strip("`").lower() or call.place.community
    if ":" not in target:
        target = f"{call.place.platform}:{target}"
    await access.set_allowed(call.engine, call.caller, target, allowed)
    return target


@command("allow", Text("Let a chat or person in"), _TARGET, who=Text("owners"))
async def allow(call: Call, id: str = "") -> None:
    await call.reply(say("`{id}` is let in.", id=await _set_allowed(call, id, True)))


@command("disallow", Text("Take back /allow"), _TARGET, who=Text("owners"))
async def disallow(call: Call, id: str = "") -> None:
    target = await _set_allowed(call, id, False)
    await call.reply(say("`{id}` is shut out, unless `EMORAG_ALLOW` lets it in.", id=target))
