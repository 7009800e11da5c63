"""The memory bank: the database is the truth, and segments are its cache."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar, TypeVarTuple

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import EMOTIONS, LOWEST
from emorag.core.errors import StorageError
from emorag.core.memory.index.reading import WordReader, fill
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.memory import Encoding, Memory
from emorag.core.memory.query import Hit, Query, Recollection
from emorag.core.memory.ranking.grounds import with_grounds
from emorag.core.memory.ranking.later import later_words, promoted, worth_following
from emorag.core.memory.ranking.rank import rank
from emorag.core.memory.scope import CANON
from emorag.core.storage import meta
from emorag.core.storage.database import Database, Row, Transaction, pages
from emorag.core.storage.memory import memories

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
Opened: TypeAlias = Mapping[str, Segment]
"""A character's segments by scope, up to date as of one moment."""
# A turn adds a few memories. More than this are found by id and read in pages.
_FEW = 32


@dataclass
class _Cached:
    segment: Segment
    revision: int = 0
    removals: int = 0
    counted_bytes: int = 0
    refreshing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Bank:
    def __init__(self, database: Database, embedder: str, cache_bytes: int) -> None:
        self._database = database
        self._embedder = embedder
        self._cache_bytes = cache_bytes
        self.cached_bytes = 0
        self._cache: OrderedDict[tuple[int, str], _Cached] = OrderedDict()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="bank")
        self._reader = WordReader()
        self._too_large: set[tuple[int, str]] = set()

    async def add(
        self, tx: Transaction, character: int, scope: str, items: Sequence[tuple[Memory, Encoding]]
    ) -> list[int]:
        return await memories.add(tx, character, scope, items, self._embedder)

    async def recall(
        self,
        character: int,
        scopes: Sequence[str],
        query: Query,
        strategy: str,
        k: int,
        with_later: bool = False,
        opened: Opened | None = None,
    ) -> list[Recollection]:
        """The k best. `adaptive` adds any `more` that the query wants, and up to k later words.

        Only the given scopes' segments are read, so nothing else can be ranked.
        """
        await self._reader.prepare(query)
        segments = list((await self.open(character, scopes) if opened is None else opened).values())
        hits = await self._in_thread(rank, segments, query, strategy, k)
        recalled = await self._fetched(hits, scopes)
        recalled = await self._in_thread(with_grounds, segments, query, strategy, recalled)
        if not (with_later and (followed := worth_following(recalled))):
            return recalled
        later = await self._in_thread(later_words, segments, query, followed, k)
        best = {hit.memory_id for hit in hits[:k]}
        added = {hit.memory_id: hit for hit in later if hit.memory_id not in best}
        ranked = [each for each in recalled if each.stored.id not in added]
        return promoted(ranked, later) + await self._fetched(list(added.values()), scopes)

    async def _fetched(self, hits: Sequence[Hit], scopes: Sequence[str]) -> list[Recollection]:
        found = await memories.visible(self._database, [hit.memory_id for hit in hits], scopes)
        return [Recollection(found[hit.memory_id], hit) for hit in hits if hit.memory_id in found]

    async def ids_with(
        self, character: int, scopes: Sequence[str], terms: Collection[int]
    ) -> list[int]:
        """Of all the memories that have every one of the terms, however many there are."""
        opened = await self.open(character, scopes)

        def find() -> list[int]:
            return [number for each in opened.values() for number in each.ids_with(terms)]

        return await self._in_thread(find) if terms else []

    async def meanings(self, opened: Opened, ids: Collection[int]) -> dict[int, Floats]:
        """Those memories' vectors by id, with no reading from the database."""

        def read() -> dict[int, Floats]:
            return {n: v for each in opened.values() for n, v in each.meanings(ids).items()}

        return await self._in_thread(read) if ids else {}

    async def temperament(self, character: int, opened: Opened | None = None) -> Floats:
        """The mean emotion scores of the character's canon."""
        opened = await self.open(character, [CANON]) if opened is None else opened
        if CANON in opened:
            return await self._in_thread(opened[CANON].temperament)
        return np.full(len(EMOTIONS), LOWEST, np.float32)

    async def open(self, character: int, scopes: Sequence[str]) -> Opened:
        segments = {
            version["scope"]: await self._segment(character, version)
            for version in await memories.versions(self._database, character, scopes)
        }
        self._evict(keep=len(segments))
        return segments

    async def _segment(self, character: int, version: Row) -> Segment:
        key = (character, version["scope"])
        if key not in self._cache:
            self._cache[key] = _Cached(Segment(), removals=version["removals"])
        self._cache.move_to_end(key)
        cached = self._cache[key]
        async with cached.refreshing:
            if cached.revision < version["revision"]:
                try:
                    await self._refresh(cached, character, version)
                except StorageError:
                    # A full disk can leave the segment half written.
                    cached.segment, cached.revision = Segment(), 0
                    raise
                self._warn_if_too_large(key, cached.segment)
        if self._cache.get(key) is cached:
            self.cached_bytes += cached.segment.nbytes - cached.counted_bytes
            cached.counted_bytes = cached.segment.nbytes
        return cached.segment

    async def _refresh(self, cached: _Cached, character: int, version: Row) -> None:
        """Catch up with what this or any other process has written."""
        meta.require_embedder(version["embedder"], self._embedder)
        scope, segment = version["scope"], cached.segment
        few = await memories.changed(self._database, character, scope, cached.revision, _FEW)
        changed = known = [row["id"] for row in few]
        if len(few) == _FEW:
            changed = await memories.changed_ids(self._database, character, scope, cached.revision)
        remaining = None
        if cached.removals != version["removals"]:
            remaining = await memories.changed_ids(self._database, character, scope)
            # An import shows its memories all at once, long after it wrote them.
            changed = await self._in_thread(segment.with_missing, changed, remaining)
        if not await self._in_thread(segment.can_take, changed):
            segment, remaining = Segment(), None
            changed = await memories.changed_ids(self._database, character, scope)
        for number, page in enumerate(pages(changed)):
            rows = few if changed == known else await memories.to_index(self._database, page)
            features = await self._reader.read(rows)
            await self._in_thread(fill, segment, rows, features, 0 if number else len(changed))
        if remaining is not None:
            await self._in_thread(segment.keep_only, remaining)
        cached.segment = segment
        cached.revision, cached.removals = version["revision"], version["removals"]

    def _warn_if_too_large(self, key: tuple[int, str], segment: Segment) -> None:
        if segment.nbytes > self._cache_bytes and key not in self._too_large:
            self._too_large.add(key)
            log.warning(
                "A bank of %d memories takes %d MB, more than EMORAG_CACHE_MB. It is recalled in "
                "full, but is loaded again whenever another was used. Raise EMORAG_CACHE_MB.",
                segment.count,
                segment.nbytes // 2**20 + 1,
            )

    def _evict(self, keep: int) -> None:
        while self.cached_bytes > self._cache_bytes and len(self._cache) > keep:
            self.cached_bytes -= self._cache.popitem(last=False)[1].counted_bytes

    async def _in_thread(self, work: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *args)
