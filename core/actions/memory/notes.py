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
from emorag.core.chronicle.record import (
    MAX_FACT_CHARACTERS,
    Record,
)
from emorag.core.engine import Engine
from emorag.core.errors import InputError, NotFoundError
from emorag.core.memory.reencoding import request_record_vectors
from emorag.core.removal import changes as removal
from emorag.core.storage.database import Reader, Transaction
from emorag.core.storage.people import erasure
from emorag.core.storage.people.context import located
from emorag.core.storage.story import lines, records, sources
from emorag.core.storage.story.sources import LINE, RECORD, Ref, Source


@dataclass(frozen=True)
class Sheet:
    character: Character
    notes: Sequence[Record]
    cited: Mapping[int, Sequence[Line]]
    """The lines behind each note. One that its player has corrected has none."""
    past: Mapping[int, Sequence[Record]]
    are_taken: bool
    """False where the model is too small to take notes."""


async def sheet(engine: Engine, caller: Caller, character: str = "", person: str = "") -> Sheet:
    who, db = await characters.find(engine, caller, character), engine.database
    if person not in ("", caller.person.id):
        await require_admin(engine, caller)
    here = await engine.settings_at(caller.place)
    journal = await engine.journals.of(here.place, [who.key])
    found = [each for each in journal.facts if each.person == (person or caller.person.id)]
    cited = await records.cited_by(db, [note.id for note in found])
    said = await lines.by_id(db, sources.ids_of(set[Ref]().union(*cited.values()), LINE))
    behind = {n: [said[line] for line in sources.ids_of(own, LINE)] for n, own in cited.items()}
    past = {each.id: journal.past(each) for each in found}
    return Sheet(who, found, behind, past, not here.model.is_small)


async def correct(
    engine: Engine, caller: Caller, note_id: int, text: str, based_on: str | None = None
) -> None:
    """`based_on` is the version of the text that the caller saw, if they were shown it."""
    await require_player(engine, caller)
    if not (text := " ".join(text.split())):
        raise InputError("Give the note's new text.")
    await check_text(engine, text, MAX_FACT_CHARACTERS)
    admin = await is_admin(engine, caller)
    async with engine.database.transaction() as tx:
        await erasure.lock_people(tx, [caller.person.id])
        await tx.lock(caller.place.community)
        note = await _manageable(tx, caller, note_id, admin)
        if based_on is None or changes({"text": note.text}, {"text": Edit(text, based_on)}):
            await _reword(tx, caller, note, text)
            await _audit_if_anothers(tx, caller, note, Did.CORRECTED_NOTE)
    engine.worker.wake()


async def _reword(tx: Transaction, caller: Caller, note: Record, text: str) -> None:
    """The note is then that person's own text, and cites no line.

    Words typed in a room stay in it, so there a wider note gets a later version of the room's own.
    """
    place = await located(tx, caller.place)
    if place.room_scopes and note.scope not in place.room_scopes:
        later = replace(
            note,
            text=text,
            since=time.time(),
            conversation=place.conversation,
            scope=place.scope,
            by_hand=True,
            is_claim=False,
            outdated=False,
            replaces=note.replaces | {note.id},
            semantic=None,
        )
        ref = Ref(
            RECORD, await records.add(tx, later, (await records.witnesses(tx, [note.id]))[note.id])
        )
        await sources.add(tx, ref, [Source(RECORD, note.id)])
        await request_record_vectors(tx)
    else:
        ref = Ref(RECORD, note.id)
        await removal.reword(tx, place.community, {ref: replace(note, text=text).whole})
        await records.cite(tx, note.id, ())
        await records.set_flags(tx, [note.id], by_hand=True, is_claim=False, outdated=False)
    await removal.note_typed(tx, ref, caller.person.id, note.text, text)


async def delete(engine: Engine, caller: Caller, note_id: int) -> None:
    """Its past goes with it. The lines that it cited stay, and `memories.forget` removes those."""
    await require_member(engine, caller)
    admin = await is_admin(engine, caller)
    async with engine.database.transaction() as tx:
        await tx.lock(caller.place.community)
        note = await _manageable(tx, caller, note_id, admin)
        scopes = (await located(tx, caller.place)).visible_scopes
        versions = await records.by_id(tx, {note.id, *note.replaces})
        refs = [Ref(RECORD, each.id) for each in versions.values() if each.scope in scopes]
        await removal.discard(tx, caller.place.community, refs)
        await _audit_if_anothers(tx, caller, note, Did.DELETED_NOTE)
    engine.worker.wake()


async def _manageable(db: Reader, caller: Caller, note_id: int, is_admin: bool) -> Record:
    scopes = (await located(db, caller.place)).visible_scopes
    note = (await records.by_id(db, [note_id])).get(note_id)
    is_here = note and note.is_fact and note.scope in scopes
    if not (note and is_here and (is_admin or note.person == caller.person.id)):
        raise NotFoundError("That is not a note of yours here. /notes shows the numbers.")
    return note


async def _audit_if_anothers(tx: Transaction, caller: Caller, note: Record, action: Did) -> None:
    if note.person != caller.person.id:
        await audit(tx, caller, action, person=note.person)
