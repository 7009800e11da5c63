"""A story file's `sources`: what the prompt of each reply and record held."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence

from emorag.core.importing.stories.contents import FileSource, StoryFile
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Transaction
from emorag.core.storage.story import sources
from emorag.core.storage.story.sources import (
    COPY,
    LINE,
    RECORD,
    RECORDS,
    SCENE,
    TURN,
    WRITTEN,
    Ref,
    Source,
)


def readers_in(file: StoryFile) -> Iterator[tuple[Ref, list[FileSource]]]:
    yield from ((Ref(LINE, each.id), each.sources) for each in file.lines if each.character)
    yield from ((Ref(RECORD, each.id), each.sources) for each in file.records)


async def read_out(db: Reader, file: StoryFile) -> None:
    readers = dict(readers_in(file))
    for reader, stored in (await sources.of_each(db, readers)).items():
        readers[reader] += (
            FileSource(
                kind=each.kind,
                id=each.source_id,
                first=each.first_id,
                ids=list(map(int, each.ids.split())),
                author=each.author,
                words=None if each.words is None else each.words.split(),
            )
            for each in stored
            if each.kind != COPY
        )


class SourceWriter:
    def __init__(self, file: StoryFile, place: Place, stored: Mapping[Ref, int]) -> None:
        """`stored` has the new ids, by those in the file."""
        self._place, self._stored = place, stored
        self._in_scene = {e.id: e.in_scene for e in file.lines if Ref(LINE, e.id) in stored}
        self._line_ids = sorted(self._in_scene)

    async def add(self, tx: Transaction, reader: Ref, listed: Sequence[FileSource]) -> None:
        if reader in self._stored:
            found = filter(None, map(self._source, listed))
            await sources.add(tx, Ref(reader.kind, self._stored[reader]), found)

    def _source(self, each: FileSource) -> Source | None:
        if each.kind == SCENE:
            return self._stretch(each.first, each.id)
        if each.kind == RECORDS:
            ids = filter(None, (self._stored.get(Ref(RECORD, number)) for number in each.ids))
            return sources.of_records(self._place.community, ids)
        number = self._stored.get(Ref(LINE if each.kind == TURN else each.kind, each.id))
        if each.words is None:
            return Source(each.kind, number) if number else None
        kind = each.kind if number else WRITTEN
        return Source(kind, number or 0, author=each.author, words=" ".join(each.words))

    def _stretch(self, first: int, last: int) -> Source | None:
        """The present scene is stored after all else, so a stretch keeps to one side of that."""
        ids = self._line_ids
        if not (within := ids[bisect_left(ids, first) : bisect_right(ids, last)]):
            return None
        start = next(n for n in within if self._in_scene[n] == self._in_scene[within[-1]])
        first, last = (self._stored[Ref(LINE, n)] for n in (start, within[-1]))
        return Source(SCENE, last, first, self._place.conversation)
