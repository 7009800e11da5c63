"""Stores a `StoryFile`'s contents in a hidden story, under new ids and a page at a time."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from emorag.core.chronicle.line import Line
from emorag.core.chronicle.record import Record
from emorag.core.errors import ConflictError
from emorag.core.importing.stories import hidden_stories
from emorag.core.importing.stories.contents import (
    StoryFile,
    StoryLine,
    StoryMemory,
    StoryRecord,
)
from emorag.core.importing.stories.hidden_stories import in_pages
from emorag.core.importing.stories.sources import SourceWriter, readers_in
from emorag.core.memory.bank import Bank
from emorag.core.memory.memory import Encoding, Memory
from emorag.core.memory.reencoding import request_record_vectors
from emorag.core.places.place import Person, Place
from emorag.core.removal import changes
from emorag.core.storage.database import Database, Transaction, pages
from emorag.core.storage.memory import memories, mutes
from emorag.core.storage.people import erasure, personas
from emorag.core.storage.story import backlogs, lines, records, stories, variables
from emorag.core.storage.story.sources import LINE, MEMORY, RECORD, Ref, refs
from emorag.core.storage.story.stories import Story
from emorag.core.text.language import Text
from emorag.core.text.words import tidy_name

_MOST_LINES_WAITING = 32
_SAME_IN_A_RECORD = {
    "kind",
    "text",
    "began",
    "since",
    "person",
    "persona",
    "is_past",
    "is_claim",
    "is_over",
    "by_hand",
    "outdated",
}
CHANGED = Text(
    "This channel or one of the story's players changed something that the import relies on, "
    "such as by erasing their data. Nothing was imported. Send the file again."
)


def what_is_encoded(record: StoryMemory) -> Memory:
    """It is the same for the characters who only overheard a line, so they share the work."""
    return Memory(record.text, record.speaker, record.reply, author=record.author)


@dataclass
class StoryWriter:
    database: Database
    bank: Bank
    story: Story
    place: Place
    file: StoryFile
    keys: Mapping[str, int]
    """The characters' keys, by their ids. Whatever belongs to another is left out."""
    left_out: Collection[str]
    """The people whose part is erased again."""
    erasures: Mapping[str, int]
    """As they were counted when `left_out` was decided."""
    stored: dict[Ref, int] = field(default_factory=dict)
    """Once all is written, the new ids by those in the file."""
    _lines: dict[int | None, int] = field(default_factory=dict)
    _memories: dict[int | None, int] = field(default_factory=dict)
    _records: dict[Ref, int] = field(default_factory=dict)
    _digests: set[tuple[str, str | None]] = field(default_factory=set)

    async def write(self, encodings: Mapping[Memory, Encoding]) -> None:
        file = self.file
        known = (line for line in file.lines if line.character in (None, *self.keys))
        said = sorted(known, key=lambda line: line.in_scene)
        for some_lines in in_pages(said):
            async with self.page() as tx:
                await self._add_lines(tx, some_lines)
        for name, is_whisper in product(self.keys, (False, True)):
            bank = [e for e in file.memories if (e.character, e.is_whisper) == (name, is_whisper)]
            for own in in_pages(bank):
                async with self.page() as tx:
                    await self._add_memories(tx, self.keys[name], own, encodings)
        for some_records in in_pages(file.records):
            async with self.page() as tx:
                await self._add_records(tx, some_records)
        # A version that was worked out again can be newer than the one that replaces it.
        for pairs in pages(await asyncio.to_thread(self._replacements)):
            async with self.page() as tx:
                await stories.add_replacements(tx, pairs)
        stored = self.stored = self._records | {
            Ref(kind, old or 0): new
            for kind, ids in ((LINE, self._lines), (MEMORY, self._memories))
            for old, new in ids.items()
        }
        sources = SourceWriter(file, self.place, stored)
        for readers in in_pages(list(readers_in(file))):
            async with self.page() as tx:
                for reader, listed in readers:
                    await sources.add(tx, reader, listed)
        for person in self.left_out:
            await self._erase(person, stored)

    async def _erase(self, person: str, stored: Mapping[Ref, int]) -> None:
        """It keeps to this story, since they may have played elsewhere after they erased."""

        def new(old: Iterable[Ref]) -> list[Ref]:
            return [Ref(ref.kind, stored[ref]) for ref in old if ref in stored]

        said = (each.id for each in self.file.lines if each.author == person)
        theirs = new(refs(said, (each.id for each in self.file.memories if each.author == person)))
        readers = new(r for r, own in readers_in(self.file) if person in {e.author for e in own})
        for page in list(in_pages(theirs)) or [[]]:
            async with self.page() as tx:
                await changes.erase(tx, self.place.community, page, Person(person, ""), readers)
            readers = []

    async def check(self, tx: Transaction) -> None:
        unchanged = await erasure.erasures(tx, self.erasures) == self.erasures
        if not (unchanged and await stories.is_arriving(tx, self.story)):
            raise ConflictError(CHANGED)

    async def take_up_scene(self, tx: Transaction, importer: str) -> None:
        """Goes on where the file left off. The channel must just have switched to the story."""
        file, stored = self.file, self._lines
        if scene := [each for each in file.lines if each.in_scene and each.id in stored]:
            await stories.begin_scene_at(
                tx, self.place, stored[scene[0].id], _scene(scene[0].scene)
            )
        # Nothing says whose words a variable holds.
        await variables.open_scene(
            tx, self.place, importer, {} if self.left_out else file.variables
        )
        # Its earlier scenes are chronicled only on request.
        backlog = await backlogs.grow(tx, self.place, replies=0, tokens=0)
        waiting = [stored[each.id] - 1 for each in scene[-_MOST_LINES_WAITING:]]
        await backlogs.move_on(
            tx, backlog.id, min(waiting, default=max(stored.values(), default=0))
        )
        await request_record_vectors(tx)
        await changes.request_rework(tx, self.place.community)
        await self._add_personas(tx)

    @asynccontextmanager
    async def page(self) -> AsyncIterator[Transaction]:
        async with hidden_stories.page_of(self.database, self.place.community, self.story.id) as tx:
            await self.check(tx)
            yield tx

    async def _add_lines(self, tx: Transaction, listed: Sequence[StoryLine]) -> None:
        for each in listed:
            line = Line(
                speaker=each.speaker,
                text=each.text,
                author=each.author,
                said_at=each.said_at,
                character_key=self.keys.get(each.character or ""),
                # Its end tells turns apart, and its start grows with each export and import.
                turn=f"story {self.story.id} {each.turn[-180:]}",
                answers=self._lines.get(each.answers),
                persona=each.persona,
                is_whisper=each.is_whisper,
            )
            witnesses = list({self.keys[name] for name in each.witnesses if name in self.keys})
            felt = np.array(each.emotion, np.float32) if each.emotion else None
            self._lines[each.id] = await lines.add(
                tx, self.place, line, witnesses, emotion=felt, scene=_scene(each.scene)
            )

    async def _add_memories(
        self,
        tx: Transaction,
        character: int,
        listed: Sequence[StoryMemory],
        encodings: Mapping[Memory, Encoding],
    ) -> None:
        items = [(self._memory(e), _as_rated(encodings[what_is_encoded(e)], e)) for e in listed]
        scope = self.place.scope_for(listed[0].is_whisper)
        added = await self.bank.add(tx, character, scope, items)
        for each, number in zip(listed, added, strict=True):
            self._memories[each.id] = number
            if each.aimed_elsewhere:
                await memories.set_aim(tx, character, self._lines.get(each.line), elsewhere=True)
            if each.pinned_for:
                await memories.pin(tx, number, each.pinned_for)
        muted = [self._memories[each.id] for each in listed if each.muted]
        await mutes.mute(tx, self.place.community, muted)

    def _memory(self, record: StoryMemory) -> Memory:
        line_id = self._lines.get(record.line)
        # One chat log can have been imported both before and after the channel was restricted.
        is_repeat = (record.character, record.digest) in self._digests
        self._digests.add((record.character, record.digest))
        return replace(
            what_is_encoded(record),
            time=record.time,
            time_label=record.time_label,
            story=self.place.conversation if line_id else record.sequence or uuid.uuid4().hex,
            source_id=record.source_id,
            digest=None if is_repeat else record.digest,
            line_id=line_id,
            conversation=self.place.conversation,
        )

    async def _add_records(self, tx: Transaction, listed: Sequence[StoryRecord]) -> None:
        for each in listed:
            known_by = {self.keys[name] for name in each.witnesses if name in self.keys}
            if not known_by or each.person in self.left_out:
                continue
            record = Record(
                **each.model_dump(include=_SAME_IN_A_RECORD),
                about=" ".join(each.about.split()),
                conversation=self.place.conversation,
                scope=self.place.scope,
                scene=_scene(each.scene),
            )
            said, remembered = (
                map(self._lines.get, each.lines),
                map(self._memories.get, each.memories),
            )
            cited = refs(filter(None, said), filter(None, remembered))
            self._records[Ref(RECORD, each.id)] = await records.add(tx, record, known_by, cited)

    def _replacements(self) -> list[tuple[int, int]]:
        new = {ref.id: number for ref, number in self._records.items()}
        pairs = {(each.id, old) for each in self.file.records for old in each.replaces}
        return sorted((new[a], new[b]) for a, b in pairs if a in new and b in new)

    async def _add_personas(self, tx: Transaction) -> None:
        people = self.file.people.difference(self.left_out)
        kept = {(e.person, e.name): e for e in await personas.kept_at(tx, self.place, people)}
        chosen: dict[str, int | None] = dict.fromkeys(people)
        wanted = {
            (e.person, tidy_name(e.name)): e for e in self.file.personas if e.person in people
        }
        for (person, name), each in wanted.items():
            known = kept.get((person, name))
            if known and each.description in (None, known.description):
                number = known.id
            else:
                number = await personas.add(tx, self.place, person, name, each.description)
            if each.playing:
                chosen[person] = number
        await personas.choose(tx, self.place, chosen)


def _scene(number: int) -> int:
    """No scene that is played here starts after a negative id."""
    return -1 - number


def _as_rated(encoding: Encoding, record: StoryMemory) -> Encoding:
    """The file's feeling may have come from a slower rater, or from a person."""
    if record.emotion is None:
        return encoding
    scores = np.array(record.emotion, np.float32)
    return replace(encoding, emotion=scores, rater=record.rater or encoding.rater)
