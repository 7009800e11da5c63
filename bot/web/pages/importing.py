"""Importing a file that was chosen in the gallery."""

import asyncio
from functools import partial

from aiohttp import web

from emorag.bot.web.answers import following
from emorag.bot.web.call import EVERYWHERE, KIB, Call
from emorag.bot.web.pages.characters import shared_route
from emorag.bot.words.import_report import Controls, consequences
from emorag.core.actions.account import logins
from emorag.core.actions.cast import files
from emorag.core.errors import InputError
from emorag.core.text.language import say


def _controls_for(id: str) -> Controls:
    return Controls(
        replace=say("the id “{id}”", id=id),
        undo=say("the id “{id}” and “Undo an earlier import”", id=id),
        community=say("“The whole community”"),
    )


@shared_route("POST", "/import", most_bytes=files.MAX_UPLOAD_BYTES + 8 * KIB)
async def bring_in(call: Call) -> web.StreamResponse:
    engine, fields, file = call.engine, call.fields, call.fields.file("file")
    everywhere = call.where.at == EVERYWHERE
    # A chat log is a person's own, so the owner's goes to their chats and not to everyone.
    caller = logins.caller_of(call.login) if everywhere else call.caller
    new_id, into, speaker = (fields.text(name) or None for name in ("id", "into", "speaker"))
    mode, community_wide = fields.text("mode"), fields.text("scope") == "community"
    wanted = files.Wanted(new_id, into, everywhere=everywhere, community_wide=community_wide)
    step: dict[str, object] = {"progress": (0, 0), "label": say("Reading the file")}

    def progress(done: int, total: int) -> None:
        nonlocal step
        label = say("Remembering {done:,} of {total:,}", done=done, total=total)
        step = {"progress": (done, total), "label": label}

    await call.answer.send(step)
    async with call.site.one_at_a_time(f"import {caller.place.community}"):
        read = partial(asyncio.to_thread, file.file.read)
        material = await files.read_upload(engine, caller, file.filename, 0, read, speaker)
        if wanted.lacks_character(material):
            if material.sprites:
                raise InputError("That is a sprite pack. Under “Add it to”, choose whose it is.")
            raise InputError("That is a lorebook. Under “Add it to”, choose whose it is.")
        planner = files.plan_revert if mode == "undo" else files.plan_import
        plan = await planner(engine, caller, material, wanted)
        result = plan.outcome
        if mode != "dry-run":
            storing = files.apply(engine, caller, plan, progress)
            result = await following(storing, lambda: step, call.answer.send)
    return await call.fill(
        "imported",
        "imported.html",
        afresh=not result.dry_run,
        result=result,
        consequences=consequences(result, _controls_for),
    )
