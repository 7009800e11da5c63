"""What a prompt held. Its ids are stored with the answer, so that a removal can follow them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from emorag.core.chronicle.line import Aside, Line
from emorag.core.chronicle.record import (
    Record,
)
from emorag.core.memory.memory import StoredMemory
from emorag.core.places.place import Place
from emorag.core.removal import changes
from emorag.core.storage.database import Reader, Row, Transaction
from emorag.core.storage.people import personas, preferences
from emorag.core.storage.story import asides, sources
from emorag.core.storage.story.sources import (
    COPY,
    LINE,
    MEMORY,
    RECORD,
    SCENE,
    TURN,
    Ref,
    Source,
)


class Written(NamedTuple):
    """A persona or a scene note."""

    author: str
    text: str
    name: str = ""


@dataclass(frozen=True)
class Sources:
    place: Place
    window: Sequence[Line] = ()
    """An unbroken stretch of what the character witnessed in this conversation."""
    before: Sequence[Line] = ()
    """The same from an earlier scene, in `before_in` if that was another conversation."""
    before_in: str = ""
    quoted: Sequence[Line] = ()
    memories: Sequence[StoredMemory] = ()
    written: Sequence[Written] = ()
    records: Sequence[Record] = ()
    asides: Sequence[Aside] = ()

    def texts(self) -> Iterator[str]:
        for line in (*self.window, *self.before, *self.quoted):
            yield from (line.speaker, line.text)
        for stored in self.memories:
            memory = stored.memory
            yield from (memory.speaker or "", memory.text, memory.reply or "")
        for each in self.written:
            yield from (each.name, each.text)
        yield from (each.whole for each in self.records)
        for aside in self.asides:
            yield from (aside.speaker, aside.text)


async def record(tx: Transaction, reader: Ref, held: Sources) -> None:
    """Every line in `held` must be stored by now."""
    found = set(_listed(held))
    await sources.add(tx, reader, found)
    if any(each.kind == COPY for each in found):
        await changes.request_dropping_copies(tx, at_once=bool(held.asides))


def _listed(held: Sources) -> Iterator[Source]:
    here = held.place.conversation
    for said, conversation in ((held.window, here), (held.before, held.before_in or here)):
        if ids := [line.id or 0 for line in said]:
            yield Source(SCENE, max(ids), min(ids), conversation)
    yield from (Source(LINE, line.id or 0) for line in held.quoted)
    for stored in held.memories:
        line, answered = stored.memory.line_id, stored.memory.reply
        yield Source(TURN if answered else LINE, line) if line else Source(MEMORY, stored.id)
    yield from filter(
        None, [sources.of_records(held.place.community, (e.id for e in held.records))]
    )
    yield from (Source(COPY, author=each.author, words=each.text) for each in held.written)
    # An app's chat is private, and so goes whole when its one player erases.
    for aside in (each for each in held.asides if not each.is_from_an_app):
        sent = (
            e.id or 0 for e in held.window if e.platform_id and e.platform_id == aside.message_id
        )
        copy = Source(COPY, next(sent, 0), author=aside.author, words=aside.text)
        yield Source(LINE, aside.line_id) if aside.line_id else copy


async def still_standing(db: Reader, held: Sources) -> Sources:
    """Returns the sources without any that were removed or changed since they were read."""
    place, written = held.place, held.written
    ids = [
        *(e.id for e in (*held.window, *held.before, *held.quoted)),
        *(e.line_id for e in held.asides),
    ]
    refs = sources.refs(filter(None, ids), (stored.id for stored in held.memories))
    refs += (Ref(RECORD, each.id) for each in held.records)
    now = await sources.texts(db, refs)
    if written:
        kept = await personas.kept_by(db, place.community, {each.author for each in written})
        texts = {persona.description for persona in kept}
        texts.update(e.text for e in scene_note(await preferences.rows_at(db, place.chain)))
        written = [each for each in written if each.text in texts]
    waiting = await asides.existing(db, [aside.id for aside in held.asides if aside.id])

    def stands(kind: str, number: int | None, text: str) -> bool:
        found = now.get(Ref(kind, number or 0))
        is_in_sight = found and (kind != RECORD or found.scope in place.visible_scopes)
        return bool(is_in_sight and found and found.text == text)

    return replace(
        held,
        window=[e for e in held.window if not e.id or stands(LINE, e.id, e.text)],
        before=[e for e in held.before if stands(LINE, e.id, e.text)],
        quoted=[e for e in held.quoted if not e.id or stands(LINE, e.id, e.text)],
        memories=[
            each
            for each in held.memories
            if stands(MEMORY, each.id, f"{each.memory.text}\n{each.memory.reply or ''}")
        ],
        written=written,
        records=[each for each in held.records if stands(RECORD, each.id, each.whole)],
        asides=[
            aside
            for aside in held.asides
            if aside.id in (None, *waiting) and (not aside.line_id or (LINE, aside.line_id) in now)
        ],
    )


def is_same(before: Sources, now: Sources) -> bool:
    return list(before.texts()) == list(now.texts())


def scene_note(choices: Mapping[str, Row]) -> list[Written]:
    row = choices.get(preferences.NOTE)
    return [Written(row["author"] or "", row["value"])] if row else []
