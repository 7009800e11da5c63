"""Notes: what a character knows to be true of a player. Admins may also mend their players'."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from emorag.core.actions.audit import Did, audit
from emorag.core.actions.caller import (
    Caller,
    check_text,
    is_admin,
    require_admin,
    require_member,
    require_player,
)
from emorag.core.actions.cast import characters
from emorag.core.actions.forms import Edit, changes
from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.note import MAX_NOTE_CHARACTERS, Note
from emorag.core.engine import Engine
from emorag.core.errors import InputError, NotFoundError
from emorag.core.removal import changes as removal
from emorag.core.storage.database import Reader, Transaction
from emorag.core.storage.people import erasure
from emorag.core.storage.people.context import located
from emorag.core.storage.story import lines, notes, sources
from emorag.core.storage.story.sources import NOTE, Ref, Source


@dataclass(frozen=True)
class Sheet:
    character: Character
    notes: Sequence[Note]
    cited: Mapping[int, Sequence[Line]]
    """The lines behind each note. One that its player has corrected has none."""
    are_taken: bool
    """False where the model is too small to take notes."""


async def sheet(engine: Engine, caller: Caller, character: str = "", person: str = "") -> Sheet:
    who, db = await characters.find(engine, caller, character), engine.database
    if person not in ("", caller.person.id):
        await require_admin(engine, caller)
    here = await engine.settings_at(caller.place)
    found = await notes.sheet(db, here.place, who.key, person or caller.person.id)
    cited = await notes.cited_lines(db, [note.id for note in found])
    said = await lines.by_id(db, [line for own in cited.values() for line in own])
    behind = {note: [said[n] for n in sorted(own) if n in said] for note, own in cited.items()}
    return Sheet(who, found, behind, not here.model.is_small)


async def correct(
    engine: Engine, caller: Caller, note_id: int, text: str, based_on: str | None = None
) -> None:
    """`based_on` is the version of the text that the caller saw, if they were shown it."""
    await require_player(engine, caller)
    if not (text := " ".join(text.split())):
        raise InputError("Give the note's new text.")
    await check_text(engine, text, MAX_NOTE_CHARACTERS)
    admin = await is_admin(engine, caller)
    async with engine.database.transaction() as tx:
        await erasure.lock_people(tx, [caller.person.id])
        await tx.lock(caller.place.community)
        note = await _manageable(tx, caller, note_id, admin)
        if based_on is None or changes({"text": note.text}, {"text": Edit(text, based_on)}):
            await _reword(tx, caller, note, text)
            await _audit_if_anothers(tx, caller, note, Did.CORRECTED_NOTE)
    engine.worker.wake()


async def _reword(tx: Transaction, caller: Caller, note: Note, text: str) -> None:
    """The note is then that person's own text, and cites no line.

    Words typed in a room stay in it, so there a wider note gets a later version of the room's own.
    """
    place, home = await located(tx, caller.place), await notes.home_of(tx, note.id)
    if place.room_scopes and home["scope"] not in place.room_scopes:
        later = replace(note, text=text, since=time.time())
        ref = Ref(NOTE, await notes.add(tx, place, home["character_key"], later, ()))
        await sources.add(tx, ref, [Source(NOTE, note.id)])
    else:
        await removal.reword(tx, place.community, {(ref := Ref(NOTE, note.id)): text})
        await notes.drop_citations(tx, note.id)
    await removal.note_typed(tx, ref, caller.person.id, note.text, text)


async def delete(engine: Engine, caller: Caller, note_id: int) -> None:
    """Its past goes with it. The lines that it cited stay, and `memories.forget` removes those."""
    await require_member(engine, caller)
    admin = await is_admin(engine, caller)
    async with engine.database.transaction() as tx:
        await tx.lock(caller.place.community)
        note = await _manageable(tx, caller, note_id, admin)
        ids = await notes.on_subject(tx, note, (await located(tx, caller.place)).visible_scopes)
        await removal.discard(tx, caller.place.community, [Ref(NOTE, each) for each in ids])
        await _audit_if_anothers(tx, caller, note, Did.DELETED_NOTE)
    engine.worker.wake()


async def _manageable(db: Reader, caller: Caller, note_id: int, is_admin: bool) -> Note:
    scopes = (await located(db, caller.place)).visible_scopes
    note = (await notes.visible(db, [note_id], scopes)).get(note_id)
    if note is None or not (is_admin or note.person == caller.person.id):
        raise NotFoundError("That is not a note of yours here. /notes shows the numbers.")
    return note


async def _audit_if_anothers(tx: Transaction, caller: Caller, note: Note, action: Did) -> None:
    if note.person != caller.person.id:
        await audit(tx, caller, action, person=note.person)
