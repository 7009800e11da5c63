"""Retrieval against a per-row loop and against FAISS: python -m benchmarks.scan

All on one thread. The contestants take turns, and a time is the median over the queries of the
thread's CPU time. A turn is several queries in a row, so each has the caches to itself.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from statistics import mean, median
from unittest.mock import patch

import faiss
import numpy as np
from scipy.spatial import distance
from threadpoolctl import threadpool_limits

from emorag.core.arrays import Indices
from emorag.core.memory.index import pieces, vectors
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.index.vectors import Vectors
from emorag.core.memory.query import Query
from emorag.core.memory.ranking import published
from emorag.core.memory.ranking.rank import rank
from tests.support.made_up_banks import World

K = 10
WIDTH = 384
SIZES = (10_000, 100_000, 1_000_000)
_QUERIES, _QUERIES_A_TURN = 50, 10
_PAGE = 2_000

Search = Callable[[Query], list[int]]


def ranked(segment: Segment, strategy: str, query: Query) -> list[int]:
    return [hit.memory_id for hit in rank([segment], query, strategy, K)]


def looped(segment: Segment) -> Search:
    """`c-a` straight from its formula, one row at a time."""
    ids = segment.ids.values.tolist()
    rows = list(
        zip(ids, segment.semantic.read(np.arange(len(ids))), segment.emotion.values, strict=True)
    )

    def search(query: Query) -> list[int]:
        meaning, feeling = query.encoding.semantic, query.encoding.emotion
        costs = [
            (np.linalg.norm(semantic - meaning) + distance.cosine(emotion, feeling), memory_id)
            for memory_id, semantic, emotion in rows
        ]
        return [memory_id for _, memory_id in sorted(costs)[:K]]

    return search


def _pages(segment: Segment) -> list[Indices]:
    return np.array_split(np.arange(len(segment)), len(segment) // _PAGE + 1)


def flat(segment: Segment) -> Search:
    index = faiss.IndexFlatIP(WIDTH)
    for rows in _pages(segment):
        index.add(segment.semantic.read(rows))
    return lambda query: list(index.search(query.encoding.semantic[None], K)[1][0] + 1)


def milliseconds(searches: dict[str, Search], queries: Sequence[Query]) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in searches}
    for first in range(0, len(queries), _QUERIES_A_TURN):
        for name, search in searches.items():
            for query in queries[first : first + _QUERIES_A_TURN]:
                start = time.thread_time()
                search(query)
                times[name].append(time.thread_time() - start)
    return {name: 1000 * median(taken) for name, taken in times.items()}


@contextmanager
def full_scans() -> Iterator[None]:
    """Has every strategy read all of the float32 vectors."""
    with (
        patch.object(pieces, "SKETCH_FROM", sys.maxsize),
        patch.object(published, "SKETCH_FROM", sys.maxsize),
    ):
        yield


def agreement(search: Search, segment: Segment, queries: Sequence[Query]) -> float:
    """The share of a full float32 scan's results that the search finds."""
    # Reading a large segment's file once for each query would take minutes.
    held = Vectors()
    with patch.object(vectors, "IN_A_FILE_FROM", sys.maxsize):
        held.grow(len(segment), WIDTH, len(segment))
    for rows in _pages(segment):
        held.write(rows, segment.semantic.read(rows))
    with full_scans(), patch.object(segment, "semantic", held):
        exact = [set(search(query)) for query in queries]
    return mean(len(exact[at].intersection(search(q))) / K for at, q in enumerate(queries))


def table_row(segment: Segment, queries: Sequence[Query]) -> str:
    ours: dict[str, Search] = {name: partial(ranked, segment, name) for name in ("c-a", "adaptive")}
    rivals = {"faiss": flat(segment)}
    if len(segment) == SIZES[0]:
        rivals["loop"] = looped(segment)
    taken = milliseconds(ours | rivals, queries)
    loop = taken.get("loop")
    cells = [
        f"{len(segment):,}",
        f"{loop:.0f} ms ({loop / taken['c-a']:.0f} × `c-a`)" if loop else "",
        f"{taken['faiss']:.2f} ms",
        *(f"{taken[name]:.2f} ms ({taken[name] / taken['faiss']:.2f} × FAISS)" for name in ours),
        ", ".join(f"{agreement(search, segment, queries):.3f}" for search in ours.values()),
        f"{segment.nbytes / 1e6:,.0f} MB",
    ]
    return f"| {' | '.join(cells)} |"


def report(sizes: Sequence[int] = SIZES) -> None:
    print("| Memories | Python loop | FAISS flat | `c-a` | `adaptive` | Exact top 10 | Size |")
    print("|---" * 7 + "|")
    world, segment = World(seed=0, width=WIDTH), Segment()
    queries = world.queries(_QUERIES)
    with threadpool_limits(1):
        for size in sizes:
            while missing := size - len(segment):
                segment.put(world.memories(len(segment) + 1, min(missing, _PAGE)), missing)
            print(table_row(segment, queries), flush=True)


if __name__ == "__main__":
    report()
