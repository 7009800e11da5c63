"""Managers, blocks and the audit trail."""

import re
from datetime import UTC, datetime

from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.core.errors import InputError
from emorag.core.storage import members
from emorag.core.storage.members import Standing

_ACTIONS = ("add", "remove")
_MEMBER = re.compile(r"(?:<@[!&]?|discord:|telegram:)?(-?[0-9]{1,20})>?")
_AUDIT_PAGE = 15


async def _keep_list(call: Call, standing: Standing, action: str, who: str) -> None:
    database, community = call.engine.database, call.place.community
    if who or call.invocation.about:
        match = _MEMBER.fullmatch(who.strip("`") or call.invocation.about or "")
        if match is None:
            raise InputError("Give a mention or an id. On Telegram, you can reply to the person.")
        member, on = f"{call.place.platform}:{match[1]}", chosen(action, _ACTIONS) == "add"
        async with database.transaction() as tx:
            await members.set_standing(tx, community, member, standing, on)
        await call.audit(f"{standing}: {action} {member}")
    listed = ", ".join(f"`{each}`" for each in await members.having(database, community, standing))
    await call.reply(f"{'Managers' if standing == 'manager' else 'Blocked'}: {listed or 'nobody'}.")


async def manager(call: Call, action: str = "add", who: str = "") -> None:
    if not (call.by_owner or await call.invocation.is_admin()):
        raise InputError("Only an admin of this community can do that, not a manager.")
    await _keep_list(call, "manager", action, who)


async def block(call: Call, action: str = "add", who: str = "") -> None:
    await call.require_admin()
    await _keep_list(call, "blocked", action, who)


async def audit(call: Call, page: str = "1") -> None:
    await call.require_admin()
    if not re.fullmatch(r"[1-9][0-9]{0,5}", page):
        raise InputError("Give the page as a number.")
    skip = (int(page) - 1) * _AUDIT_PAGE
    rows = await members.changes(call.engine.database, call.place.community, _AUDIT_PAGE, skip)
    entries = [
        f"{datetime.fromtimestamp(row['time'], UTC):%Y-%m-%d %H:%M} UTC, "
        f"`{row['actor'] or 'erased'}`: `{row['action']}`"
        for row in rows
    ]
    await call.reply(*entries or ["No changes to show."])


def _options(who: str) -> tuple[Option, ...]:
    return Option("action", "Default: add", choices=_ACTIONS), Option("who", who)


COMMANDS = (
    Command(
        CommandSpec(
            "manager",
            "List who else may use admin commands, or add or remove one",
            _options("A person or a Discord role, by mention or id"),
        ),
        manager,
        who="admins",
    ),
    Command(
        CommandSpec(
            "block",
            "List who may not use the bot here, or add or remove one",
            _options("A person, by mention or id"),
        ),
        block,
        who="admins",
    ),
    Command(
        CommandSpec("audit", "Show admins' recent changes", (Option("page", "Which page"),)),
        audit,
        who="admins",
    ),
)
