"""A story file's `sources`: the text that each reply and note drew on."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from emorag.core.community.story_file import Source, StoryFile, StoryLine
from emorag.core.memory.note import Note
from emorag.core.memory.scope import Place
from emorag.core.storage import borrowings, notes
from emorag.core.storage.borrowings import Origin
from emorag.core.storage.database import Reader, Transaction


async def read_out(db: Reader, file: StoryFile) -> None:
    """Fills in the sources of the file's lines and notes."""
    note_ids = [note.id for note in file.notes]
    taken = await borrowings.by_replies(db, [line.id for line in file.lines if line.character])
    noted, cited = await notes.borrowed_by(db, note_ids), await notes.cited_lines(db, note_ids)

    def fill() -> None:
        said = {line.id: line for line in file.lines}
        for each in taken:
            said[each.reply_id].sources.append(_source(each.origin, each.words))
        for note in file.notes:
            drawn_on = noted[note.id].items()
            note.sources = [_source(o, words, o.line_id in cited[note.id]) for o, words in drawn_on]

    await asyncio.to_thread(fill)


def _source(origin: Origin, words: Collection[str], cited: bool = False) -> Source:
    author, line, memory = origin
    return Source(author=author, line=line, memory=memory, words=sorted(words), cited=cited)


@dataclass(frozen=True)
class SourceWriter:
    place: Place
    lines: Mapping[int | None, int]
    """The stored ids by those in the file, as `memories` has too."""
    memories: Mapping[int | None, int]
    left_out: Mapping[str, int]
    """A stored line by each person whose part is to be removed again."""

    async def add_to_lines(self, tx: Transaction, records: Sequence[StoryLine]) -> None:
        by_reply = {self.lines[each.id]: self._words(each.sources) for each in records}
        await borrowings.add(tx, self.place.community, by_reply)

    async def add_note(
        self, tx: Transaction, character: int, note: Note, sources: Sequence[Source]
    ) -> int:
        cited = {self._origin(source) for source in sources if source.cited}
        return await notes.add(tx, self.place, character, note, cited, self._words(sources))

    def _words(self, sources: Sequence[Source]) -> dict[Origin, set[str]]:
        found = defaultdict(set)
        for source in sources:
            found[self._origin(source)].update(source.words)
        return found

    def _origin(self, source: Source) -> Origin:
        line, memory = self.lines.get(source.line), self.memories.get(source.memory)
        if not (line or memory):
            # Their name then goes with that line, and stays in what they have played elsewhere.
            line = self.left_out.get(source.author)
        return Origin(source.author, line, memory)
