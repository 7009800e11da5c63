"""Importing the files that were chosen in the gallery."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from aiohttp import web

from emorag.bot.logs import redact
from emorag.bot.web.answers import following
from emorag.bot.web.call import EVERYWHERE, KIB, OWN, Call, Route
from emorag.bot.web.errors import words_for
from emorag.bot.words import markdown
from emorag.bot.words.import_report import Controls, consequences
from emorag.bot.words.results import for_readers
from emorag.core.actions.account import logins
from emorag.core.actions.caller import Caller, require_admin
from emorag.core.actions.cast import characters, files
from emorag.core.cast.character import Character, Profile
from emorag.core.cast.outline import Outline
from emorag.core.errors import InputError
from emorag.core.importing.plan import Imported
from emorag.core.text.language import say

MOST_FILES, MOST_FILES_SENT = 500, 20
"""That a person may choose at once, and that the page then sends in each request."""


def _controls_for(id: str) -> Controls:
    return Controls(
        replace=say("the id “{id}”", id=id),
        undo=say("the id “{id}” and “Undo an earlier import”", id=id),
        community=say("“The whole community”"),
    )


def plain_notes(only_names: Profile, notes: str) -> str:
    """Their macros get only the character's names, so they cannot quote the profile."""
    return markdown.parse(for_readers(only_names, [notes])[0]).text


async def chats_with(call: Call, cast: Sequence[Character | Outline]) -> dict[str, str]:
    """By id, the address of the person's own chat with each that can be played there."""
    if not call.private.is_open:
        return {}
    playable = await characters.playable(call.engine, logins.caller_of(call.login), cast)
    return {each.id: call.chat_with(each) for each in playable}


@Route("POST", "/import", most_bytes=files.MAX_UPLOAD_BYTES + 64 * KIB)
async def bring_in(call: Call) -> web.StreamResponse:
    await require_admin(call.engine, call.caller)
    sent = call.fields.files("file") or [call.fields.file("file")]
    if len(sent) == 1 and not call.fields.text("several"):
        told = await _told(call, await _import(call, sent[0]))
        afresh = call.fields.text("mode") != "dry-run"
        return await call.fill("imported", "imported.html", afresh=afresh, **told)
    if len(sent) > MOST_FILES_SENT:
        raise InputError("Send at most {most} files in one request.", most=MOST_FILES_SENT)
    if call.fields.text("id"):
        raise InputError("An id is for one file, since each would replace the one before it.")
    rows = [await _row_for(call, file) for file in sent]
    return await call.fill("imported", "imported_files.html", afresh=True, rows=rows)


async def _row_for(call: Call, file: web.FileField) -> dict[str, object]:
    """Whatever goes wrong with one file, the others are still imported."""
    row: dict[str, object] = {"file": file.filename, "error": ""}
    try:
        row |= await _told(call, await _import(call, file))
    except Exception as error:
        row["error"] = redact(words_for(error, call.is_owner), call.site.settings.secrets)
    await call.answer.send({"finished": file.filename})
    return row


def _importer(call: Call) -> Caller:
    """A chat log is a person's own, so the owner's goes to their chats and not to everyone."""
    return logins.caller_of(call.login) if call.where.at == EVERYWHERE else call.caller


async def _import(call: Call, file: web.FileField) -> Imported:
    engine, fields, caller = call.engine, call.fields, _importer(call)
    new_id, into, speaker = (fields.text(name) or None for name in ("id", "into", "speaker"))
    mode, community_wide = fields.text("mode"), fields.text("scope") == "community"
    everywhere = call.where.at == EVERYWHERE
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
        if mode == "dry-run":
            return plan.outcome
        storing = files.apply(engine, caller, plan, progress)
        return await following(storing, lambda: step, call.answer.send)


async def _told(call: Call, result: Imported) -> dict[str, object]:
    """What a template needs to show a result."""
    character, chat = None, ""
    if not result.dry_run:
        caller = _importer(call) if result.unshared else call.caller
        character = await characters.to_show(call.engine, caller, result.id)
        chat = (await chats_with(call, [character])).get(result.id, "")
    notes = await asyncio.to_thread(plain_notes, Profile(name=result.name), result.notes)
    return {
        "result": replace(result, notes=notes),
        "consequences": consequences(result, _controls_for),
        "character": character,
        "at": OWN if result.unshared else call.where.at,
        "chat": chat,
    }
