"""Letting chats and people in."""

from emorag.bot.access import ALLOWED
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.settings import PLATFORM_ID
from emorag.core.errors import InputError
from emorag.core.storage import preferences

_TARGET = Option("id", "As shown in the refusal; default: this server or group")


async def _set_allowed(call: Call, typed: str, allowed: bool) -> str:
    call.require_owner()
    target = typed.strip("`").lower() or call.place.community
    if ":" not in target:
        target = f"{call.place.platform}:{target}"
    if not PLATFORM_ID.fullmatch(target):
        raise InputError("Give an id such as discord:123 or telegram:-100123.")
    async with call.engine.database.transaction() as tx:
        await preferences.put(tx, target, ALLOWED, "yes" if allowed else None)
    await call.audit(f"{'let in' if allowed else 'shut out'} a chat or person")
    return target


async def allow(call: Call, id: str = "") -> None:
    await call.reply(f"`{await _set_allowed(call, id, True)}` is let in.")


async def disallow(call: Call, id: str = "") -> None:
    target = await _set_allowed(call, id, False)
    await call.reply(f"`{target}` is shut out, unless `EMORAG_ALLOW` lets it in.")


COMMANDS = (
    Command(CommandSpec("allow", "Let a chat or person in", (_TARGET,)), allow, who="owners"),
    Command(CommandSpec("disallow", "Take back /allow", (_TARGET,)), disallow, who="owners"),
)
