"""Personality reports, and silencing the memories behind a drift."""

import time

from emorag.bot.commands.arguments import numbers
from emorag.bot.commands.characters import NAME, character_names, character_or_current
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.bot.reporter import latest_report, report_cost
from emorag.core.errors import InputError
from emorag.core.personality.report.contents import gather
from emorag.core.storage import memories, mutes, reports

# The operator pays for hundreds of calls each time.
_REST_HOURS = 1


async def personality(call: Call, name: str = "") -> None:
    character = await character_or_current(call, name)
    if reply := await latest_report(call.engine, character, call.place):
        await call.invocation.respond(reply)
    else:
        await call.reply(f"{plain(character.name)} has no report here yet. See /assess.")


async def assess(call: Call, name: str = "") -> None:
    await call.require_admin()
    if call.place.private:
        call.require_owner()
    character = await character_or_current(call, name)
    cost = await report_cost(call.engine)
    async with call.engine.database.transaction() as tx:
        await tx.lock(call.place.community)
        last = await reports.latest(tx, character.key, call.place.shared_scope)
        if last and last.finished_at is None:
            raise InputError(f"{character.name} is being interviewed already.")
        if last and not call.by_owner and time.time() - last.requested_at < _REST_HOURS * 3600:
            raise InputError("The last interview was under an hour ago. See /personality.")
        await reports.request(tx, character.key, call.place, announced=True)
    await call.audit(f"assessed {character.id}")
    await call.reply(
        f"Interviewing {plain(character.name)}. That takes {cost.least} to {cost.most} model "
        "calls, and as many again for a new baseline. The report will come here."
    )
    call.engine.worker.wake()


async def mute(call: Call, which: str = "") -> None:
    await call.require_admin()
    database, place = call.engine.database, call.place
    ids = numbers(which)
    if not ids:
        for listing in await call.engine.cast.listings(place.community):
            character = await call.engine.cast.named(place.community, listing.id)
            report = await gather(database, character, place.shared_scope)
            ids += report.suspects if report else []
    ids = list(await memories.visible(database, ids, place.visible_scopes))
    if not ids:
        raise InputError("Nothing to mute: give numbers from a report or from /why.")
    async with database.transaction() as tx:
        await mutes.mute(tx, place.community, ids)
    await call.audit(f"muted {len(ids)} memories")
    await call.reply(f"Muted {_listed(ids)}. /unmute undoes it.")


async def unmute(call: Call, which: str = "") -> None:
    await call.require_admin()
    wanted = numbers(which)
    async with call.engine.database.transaction() as tx:
        muted = await mutes.muted(tx, call.place.community)
        ids = [memory for memory in muted if memory in wanted or not wanted]
        await mutes.unmute(tx, call.place.community, ids)
    await call.audit(f"unmuted {len(ids)} memories")
    await call.reply(f"Unmuted {_listed(ids)}." if ids else "Nothing like that is muted.")


def _listed(ids: list[int]) -> str:
    return plain(", ".join(f"#{memory}" for memory in ids))


COMMANDS = (
    Command(
        CommandSpec("personality", "Show the latest personality report", (NAME,), public=True),
        personality,
        suggestions={"name": character_names},
    ),
    Command(
        CommandSpec("assess", "Interview a character now and report on drift", (NAME,)),
        assess,
        who="admins",
        suggestions={"name": character_names},
    ),
    Command(
        CommandSpec(
            "mute",
            "Stop memories from being recalled in this community",
            (Option("which", "Their numbers; default: those that the latest reports name"),),
        ),
        mute,
        who="admins",
    ),
    Command(
        CommandSpec("unmute", "Undo /mute", (Option("which", "Their numbers; default: all"),)),
        unmute,
        who="admins",
    ),
)
