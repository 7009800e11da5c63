"""Importing a file that was chosen in the gallery."""

import asyncio
from functools import partial

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.pages.characters import shared_route
from emorag.bot.web.route import KIB
from emorag.bot.web.where import EVERYWHERE
from emorag.bot.words.import_report import Controls, consequences
from emorag.core.actions.account import logins
from emorag.core.actions.cast import files
from emorag.core.errors import InputError
from emorag.core.text.language import Text


def _controls_for(id: str) -> Controls:
    return Controls(
        replace=str(Text("the id “{id}”", id=id)),
        undo=str(Text("the id “{id}” and “Undo an earlier import”", id=id)),
        community=str(Text("“The whole community”")),
    )


async def bring_in(call: Call) -> web.StreamResponse:
    engine, fields, file = call.engine, call.fields, call.fields.file("file")
    everywhere = call.where.at == EVERYWHERE
    # A chat log is a person's own, so the owner's goes to their chats and not to everyone.
    caller = logins.caller_of(call.login) if everywhere else call.caller
    new_id, into, speaker = (fields.text(name) or None for name in ("id", "into", "speaker"))
    mode, community_wide = fields.text("mode"), fields.text("scope") == "community"
    wanted = files.Wanted(new_id, into, everywhere=everywhere, community_wide=community_wide)
    step: dict[str, object] = {"progress": (0, 0), "label": "Reading the file"}

    def progress(done: int, total: int) -> None:
        nonlocal step
        step = {"progress": (done, total), "label": f"Remembering {done:,} of {total:,}"}

    await call.answer.send(step)
    async with call.site.one_at_a_time(f"import {caller.place.community}"):
        read = partial(asyncio.to_thread, file.file.read)
        material = await files.read_upload(engine, caller, file.filename, 0, read, speaker)
        if wanted.lacks_character(material):
            kind = "sprite pack" if material.sprites else "lorebook"
            raise InputError(f"That is a {kind}. Under “Add it to”, choose whose it is.")
        planner = files.plan_revert if mode == "undo" else files.plan_import
        plan = await planner(engine, caller, material, wanted)
        result = plan.outcome
        if mode != "dry-run":
            storing = files.apply(engine, caller, plan, progress)
            result = await call.answer.following(storing, lambda: step)
    return await call.fill(
        "imported",
        "imported.html",
        afresh=not result.dry_run,
        result=result,
        consequences=consequences(result, _controls_for),
    )


ROUTES = (shared_route("POST", "/import", bring_in, most_bytes=files.MAX_UPLOAD_BYTES + 8 * KIB),)
