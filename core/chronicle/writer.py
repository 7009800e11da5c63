"""Has a model write one stretch's records, and stores them if their lines still stand."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from emorag.core.arrays import Floats
from emorag.core.chronicle.answer import Answer, Player, read
from emorag.core.chronicle.journal import Journals
from emorag.core.chronicle.record import CHAPTER, Record
from emorag.core.chronicle.request import Recheck, Request
from emorag.core.chronicle.sources import Sources, is_same, record, still_standing
from emorag.core.chronicle.stretches import Stretch, ref_of
from emorag.core.errors import UnusableAnswerError
from emorag.core.memory.memory import StoredMemory
from emorag.core.models.chat import ChatModel
from emorag.core.models.embedding.batching import in_bulk
from emorag.core.models.embedding.embedder import Embedder
from emorag.core.places.place import Place
from emorag.core.removal import changes
from emorag.core.storage import meta
from emorag.core.storage.database import Database, Transaction
from emorag.core.storage.memory import memories
from emorag.core.storage.people import preferences
from emorag.core.storage.story import excerpts, records, sources
from emorag.core.storage.story.sources import LINE, MEMORY, RECORD, Ref, ids_of

_ENCODED_AT_ONCE = 64


@dataclass(frozen=True)
class Desk:
    """What a place's records are written with."""

    place: Place
    model: ChatModel
    context: int
    real_time: bool
    characters: Mapping[int, str]
    narrators: frozenset[int] = frozenset()


class Writer:
    def __init__(self, database: Database, journals: Journals, embedder: Embedder) -> None:
        self._database = database
        self._journals = journals
        self._embedder = embedder

    async def write(
        self,
        desk: Desk,
        stretch: Stretch,
        recheck: Recheck | None = None,
        old: Record | None = None,
    ) -> bool:
        """Returns False if its lines changed meanwhile. With `recheck`, `old` is their chapter.

        A bad answer raises `UnusableAnswerError`, and changes nothing.
        """
        db, refs = self._database, set(map(ref_of, stretch.lines))
        imported = list(
            (await memories.visible(db, ids_of(refs, MEMORY), [stretch.scope])).values()
        )
        request = await asyncio.to_thread(
            Request,
            stretch,
            await self._journals.of(desk.place, stretch.witnesses),
            desk.characters,
            _vectors([*imported, *await memories.of_lines(db, ids_of(refs, LINE))]),
            desk.context,
            desk.real_time,
            recheck,
            desk.narrators,
        )
        messages = await asyncio.to_thread(lambda: request.messages)
        done = await desk.model.complete(messages, max_tokens=request.max_tokens, temperature=0.2)
        spoke = await excerpts.players(db, desk.place)
        others = [Player(row["author"], row["persona"], row["speaker"]) for row in spoke]
        if (answer := await asyncio.to_thread(read, request, done, others)) is None:
            raise UnusableAnswerError(f"{desk.model.name} wrote no chapter that could be used.")
        said = [line for line in stretch.lines if line.id]
        held = Sources(desk.place, window=said, memories=imported, records=request.held)
        await changes.prepare(answer.chapter.text)
        async with db.transaction() as tx:
            await tx.lock(desk.place.community)
            if not await _stands(tx, stretch, held, old, is_new=recheck is None):
                return False
            if recheck:
                await _settle(tx, stretch, held, answer, request, old)
            else:
                await _add(tx, answer.chapter, stretch, held, refs)
            await _add_facts(tx, stretch, held, answer)
        await self.encode()
        return True

    async def encode(self, _: str = "") -> None:
        """Gives a vector to each record that is new or has new words."""
        while found := await records.without_vectors(self._database, _ENCODED_AT_ONCE):
            with in_bulk():
                vectors = await self._embedder.embed([f"{e.about}: {e.text}" for e in found])
            async with self._database.transaction() as tx:
                await meta.check_embedder(tx, self._embedder.name)
                await records.set_vectors(tx, zip(found, vectors, strict=True))


def _vectors(remembered: Sequence[StoredMemory]) -> list[Floats]:
    """The lines were encoded when they were said."""
    encodings = {each.memory.line_id or -each.id: each.encoding for each in remembered}.values()
    return [v for e in encodings for v in [p.vector for p in e.passages] or [e.semantic]]


async def _stands(
    tx: Transaction, stretch: Stretch, held: Sources, old: Record | None, is_new: bool
) -> bool:
    """Meanwhile, a line may have been edited, erased, moved into a room or chronicled."""
    refs = set(map(ref_of, stretch.lines))
    if not is_same(held, await still_standing(tx, held)):
        return False
    found = await sources.texts(tx, refs)
    if len(found) < len(refs) or any(each.scope != stretch.scope for each in found.values()):
        return False
    citing = await records.by_id(tx, await records.citing(tx, refs))
    if old:
        return (
            old.id in citing
            and citing[old.id].whole == old.whole
            and citing[old.id].by_hand == old.by_hand
        )
    return not (is_new and any(each.kind == CHAPTER for each in citing.values()))


async def _add(
    tx: Transaction, new: Record, stretch: Stretch, held: Sources, cited: set[Ref]
) -> None:
    # Some of what it replaces may have been deleted since the journal was read.
    new = replace(new, replaces=frozenset(await records.by_id(tx, new.replaces)), semantic=None)
    await record(tx, Ref(RECORD, await records.add(tx, new, stretch.witnesses, cited)), held)


async def _add_facts(tx: Transaction, stretch: Stretch, held: Sources, answer: Answer) -> None:
    opted_out = await preferences.opted_out(tx, {e.record.person for e in answer.facts} - {""})
    for fact in (each for each in answer.facts if each.record.person not in opted_out):
        await _add(tx, fact.record, stretch, held, set(map(ref_of, fact.cited)))
    if answer.arc:
        await _add(tx, answer.arc, stretch, held, set())
    for line in (each for each in stretch.lines if each.character_key and each.answers):
        await memories.set_aim(tx, line.character_key, line.answers, line in answer.aimed_elsewhere)


async def _settle(
    tx: Transaction,
    stretch: Stretch,
    held: Sources,
    answer: Answer,
    request: Request,
    old: Record | None,
) -> None:
    """A fact that the model passes over stays as it is, unless its words are lost."""
    community, checked = held.place.community, request.recheck.facts if request.recheck else ()
    wrong = {each.id for each in answer.unfounded}
    wrong.update(number for fact in answer.facts for number in fact.record.replaces)
    gone = [each for each in checked if each.id in wrong or not each.text]
    await changes.discard(tx, community, [Ref(RECORD, each.id) for each in gone])
    await records.set_flags(tx, [each.id for each in checked], outdated=False)
    if old:
        ref = Ref(RECORD, old.id)
        if not old.by_hand:
            await changes.reword(tx, community, {ref: answer.chapter.whole})
            await sources.replace(tx, ref, ())
            await record(tx, ref, held)
        await records.cite(tx, old.id, set(map(ref_of, stretch.lines)))
        await records.set_flags(tx, [old.id], outdated=False)
