"""Memories in the players' hands: each their own, and admins their community's."""

import math
import re
import time

from emorag.bot.commands.arguments import numbers
from emorag.bot.commands.characters import character_names, character_or_current
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.core.cast.character import Character
from emorag.core.emotion.vector import describe
from emorag.core.errors import InputError
from emorag.core.memory.memory import Memory, StoredMemory
from emorag.core.memory.query import Query
from emorag.core.memory.scope import CANON
from emorag.core.storage import erasure, lines, memories
from emorag.core.text import excerpt

MAX_NOTE_CHARACTERS = 1000
_PAGE, _SEARCHED = 8, 400
_CHARACTER = Option("character", "Default: the one here", autocomplete=True, named=True)


async def memory(call: Call, search: str = "", page: str = "1", character: str = "") -> None:
    engine, scopes = call.engine, call.place.visible_scopes
    who = await character_or_current(call, character)
    admin = await call.by_admin()
    listed = [scope for scope in scopes if scope != CANON or (search and admin)]
    ids = await memories.ids_by(engine.database, who.key, listed, None if admin else call.sender.id)
    if search:
        (encoding,) = await engine.encoder.texts([search])
        query, own = Query(search, encoding), set(ids)
        found = await engine.bank.recall(who.key, listed, query, "adaptive", _SEARCHED)
        ids = [each.stored.id for each in found if each.stored.id in own]
    pages = max(math.ceil(len(ids) / _PAGE), 1)
    if not re.fullmatch(r"[0-9]{1,9}", page) or not 1 <= int(page) <= pages:
        raise InputError(f"Choose a page from 1 to {pages}.")
    ids = ids[(int(page) - 1) * _PAGE :][:_PAGE]
    shown = await memories.visible(engine.database, ids, scopes)
    await call.reply(
        f"**{plain(who.name)}** remembers"
        + (f" (page {page} of {pages}):" if shown else " nothing of yours here."),
        *(_entry(shown[each], who) for each in ids if each in shown),
    )


def _entry(stored: StoredMemory, character: Character) -> str:
    facts = [stored.memory.date, describe(stored.encoding.emotion), stored.pinned_for and "pinned"]
    return (
        f"**\\#{stored.id}** {plain(excerpt(stored.memory.transcript(character.name), 170))}\n"
        f"*{plain(' · '.join(filter(None, facts)))}*"
    )


async def _manageable(call: Call, ids: list[int], canon: bool) -> list[StoredMemory]:
    """All of them or an error, which is the same whether or not a memory exists elsewhere."""
    found = await memories.visible(call.engine.database, ids, call.place.visible_scopes)
    mine = all(stored.memory.author == call.sender.id for stored in found.values())
    allowed = len(found) == len(set(ids)) > 0 and (mine or await call.by_admin())
    for stored in found.values():
        if stored.scope == CANON:
            owner = await call.engine.cast.with_key(call.place.community, stored.character_key)
            allowed &= bool(canon and owner and not owner.shared_canon)
    if not allowed:
        raise InputError("That is not a memory of yours here. /memory shows the numbers.")
    if not mine:
        await call.audit(f"/{call.invocation.name} on {len(found)} memories")
    return list(found.values())


async def remember(call: Call, text: str, character: str = "") -> None:
    engine, place = call.engine, call.place
    if re.fullmatch(r"#?[0-9]+", text):
        (stored,) = await _manageable(call, numbers(text), canon=True)
        own = stored.memory.author == call.sender.id
        pin = None if stored.pinned_for else call.sender.id if own else memories.EVERYONE
        async with engine.database.transaction() as tx:
            await memories.pin(tx, stored.id, pin)
        await call.reply(f"\\#{stored.id} is {'pinned' if pin else 'no longer pinned'}.")
        return
    await call.vet(text, MAX_NOTE_CHARACTERS)
    name, person = await call.player_name(), call.sender.id
    note = Memory(text, name, time=time.time(), story=call.invocation.id, author=person)
    (encoding,) = await engine.encoder.memories([note])
    cast = [await call.venue.named(character)] if character else await call.venue.cast()
    added = []
    async with engine.database.transaction() as tx:
        for each in cast:
            added += await engine.bank.add(tx, each.key, place.scope, [(note, encoding)])
            await memories.pin(tx, added[-1], person)
    listed = plain(", ".join(f"#{each}" for each in added))
    await call.reply(f"Remembered and pinned as {listed}. /remember with the number unpins it.")


async def forget(call: Call, which: str) -> None:
    doomed = await _manageable(call, numbers(which), canon=True)
    async with call.engine.database.transaction() as tx:
        await erasure.drop_quotes(tx, call.place.community)
        for stored in doomed:
            if line_id := stored.memory.line_id:
                # The turn goes for every character present, and out of the recent window.
                await lines.remove(tx, await lines.same_exchange(tx, line_id))
        await memories.remove(tx, [stored.id for stored in doomed])
    await call.reply(f"Forgotten: {plain(', '.join(f'#{stored.id}' for stored in doomed))}.")


COMMANDS = (
    Command(
        CommandSpec(
            "memory",
            "List or search your memories; admins see the community's",
            (
                Option("search", "What to look for"),
                Option("page", "Which page", named=True),
                _CHARACTER,
            ),
        ),
        memory,
        suggestions={"character": character_names},
    ),
    Command(
        CommandSpec(
            "remember",
            "Add a pinned memory, or pin or unpin one by its number",
            (Option("text", "What to remember, or a number", required=True), _CHARACTER),
        ),
        remember,
        suggestions={"character": character_names},
    ),
    Command(
        CommandSpec(
            "forget",
            "Remove memories of yours; admins can remove the community's",
            (Option("which", "Their numbers", required=True),),
        ),
        forget,
    ),
)
