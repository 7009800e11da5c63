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

_CONTROLS = Controls(
    id="the id “{}”", undo="and “Undo an earlier import”", community="“The whole community”"
)


async def bring_in(call: Call) -> web.StreamResponse:
    engine, fields, file = call.engine, call.fields, call.fields.file("file")
    everywhere = call.where.at == EVERYWHERE
    # A chat log is a person's own, so the owner's goes to their chats and not to everyone.
    caller = logins.caller_of(call.login) if everywhere else call.caller
    new_id, into, speaker = (fields.text(name) or None for name in ("id", "into", "speaker"))
    step: dict[str, object] = {"progress": (0, 0), "label": "Reading the file"}

    def progress(done: int, total: int) -> None:
        nonlocal step
        step = {"progress": (done, total), "label": f"Remembering {done:,} of {total:,}"}

    await call.answer.send(step)
    async with call.site.one_at_a_time(f"import {caller.place.community}"):
        read = partial(asyncio.to_thread, file.file.read)
        material = await files.read_upload(engine, caller, file.filename, 0, read, speaker)
        if (material.lorebook and not (into or new_id)) or (material.sprites and not into):
            kind = "sprite pack" if material.sprites else "lorebook"
            raise InputError(f"That is a {kind}. Under “Add it to”, choose whose it is.")
        storing = files.import_material(
            engine,
            caller,
            material,
            new_id=new_id,
            into=into,
            community_wide=fields.text("scope") == "community",
            everywhere=everywhere,
            dry_run=fields.text("mode") == "dry-run",
            undo=fields.text("mode") == "undo",
            progress=progress,
        )
        result = await call.answer.following(storing, lambda: step)
    return await call.fill(
        "imported",
        "imported.html",
        afresh=not result.dry_run,
        result=result,
        consequences=consequences(result, _CONTROLS),
    )


ROUTES = (shared_route("POST", "/import", bring_in, most_bytes=files.MAX_UPLOAD_BYTES + 8 * KIB),)
