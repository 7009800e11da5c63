"""Recall from a bank past the cache, against exact search: python -m benchmarks.large_banks

The bank ranks from one-byte codes, with its full vectors in a file. Exact search scans float32.
"""

import argparse
import asyncio
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from benchmarks.recall_sets import locomo
from benchmarks.scan import K, full_scans, ranked
from emorag.bot.app import open_database, open_engine
from emorag.bot.settings import Settings
from emorag.core.importing.bundled import read_bundled
from emorag.core.memory.bank import Bank
from emorag.core.memory.index import pieces, vectors
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.memory import Encoding, Memory
from emorag.core.memory.query import Query
from emorag.core.memory.ranking import published
from emorag.core.memory.ranking.strategies import STRATEGIES
from emorag.core.memory.scope import CANON
from emorag.core.storage.database import pages
from emorag.core.storage.memory import characters, memories
from tests.support.made_up_banks import World

_QUERIES, _MOST_TEXTS = 100, 5000
_STORIES = Path(__file__).parents[1] / "tests/support/stories"

Items = Sequence[tuple[Memory, Encoding]]


async def shares(items: Items, queries: Sequence[Query]) -> list[float]:
    """For each strategy, how much of the exact top ten the bank finds."""
    with tempfile.TemporaryDirectory() as home:
        async with open_database(Settings(home=Path(home))) as database:
            bank, exact = Bank(database, "any", cache_bytes=1), Segment()
            async with database.transaction() as tx:
                key = (await characters.save(tx, "", "large", "Large", "{}", None))["key"]
                ids = await bank.add(tx, key, CANON, items)
            with patch.object(vectors, "IN_A_FILE_FROM", sys.maxsize):
                for page in pages(ids):
                    rows = await memories.rows_by_id(database, page)
                    exact.put(list(map(memories.from_row, rows)), len(ids) - len(exact))

            async def share(query: Query, strategy: str) -> float:
                with full_scans():
                    best = set(ranked(exact, strategy, query))
                found = await bank.recall(key, [CANON], query, strategy, K)
                return len(best.intersection(each.stored.id for each in found)) / K

            # There is too little real text to reach these sizes.
            with (
                patch.object(vectors, "IN_A_FILE_FROM", 0),
                patch.object(pieces, "SKETCH_FROM", 0),
                patch.object(published, "SKETCH_FROM", 0),
            ):
                return [fmean([await share(q, s.name) for q in queries]) for s in STRATEGIES]


def _lines(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _lines(each)
    elif isinstance(value, str) and len(value) > 10:
        yield value


def _own_texts() -> tuple[list[Memory], list[str]]:
    """The bundled characters and the stories. Lines that are left out are the queries."""
    stories = [tomllib.loads(p.read_text("utf-8")) for p in sorted(_STORIES.glob("*/*.toml"))]
    lines = list(dict.fromkeys(_lines(stories)))
    asked = lines[:: len(lines) // _QUERIES][:_QUERIES]
    canon = [replace(m, story=name) for name, own in read_bundled().items() for m in own.memories]
    return [*canon, *(Memory(line) for line in lines if line not in asked)], asked


def _public_texts(data: Path) -> tuple[list[Memory], list[str]]:
    talks = locomo(data)
    turns = [replace(turn, story=str(n)) for n, talk in enumerate(talks) for turn in talk.turns]
    asked = [probe.text for talk in talks for probe in talk.questions().probes]
    return turns, asked[:: len(asked) // _QUERIES][:_QUERIES]


async def _encoded(said: Sequence[Memory], asked: Sequence[str]) -> tuple[Items, list[Query]]:
    with tempfile.TemporaryDirectory() as home:
        async with open_engine(Settings(home=Path(home))) as engine:
            items = list(zip(said, await engine.encoder.memories(said), strict=True))
            return items, list(map(Query, asked, await engine.encoder.texts(asked)))


async def _print_row(name: str, items: Items, queries: Sequence[Query]) -> None:
    cells = " | ".join(f"{share:.3f}" for share in await shares(items, queries))
    print(f"| {len(items):,} {name} | {cells} |", flush=True)


async def report(size: int, data: Path | None) -> None:
    print(f"| Memories | {' | '.join(f'`{each.name}`' for each in STRATEGIES)} |")
    print("|---" * (len(STRATEGIES) + 1) + "|")
    world = World(seed=0)
    made_up = [(each.memory, each.encoding) for each in world.memories(1, size)]
    await _print_row("synthetic", made_up, world.queries(_QUERIES))
    said, asked = _public_texts(data) if data else _own_texts()
    name = "from LoCoMo" if data else "from the characters and stories"
    await _print_row(name, *await _encoded(said[:_MOST_TEXTS], asked))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000, help="how many synthetic ones")
    parser.add_argument("--data", type=Path, help="the public sets, as for benchmarks.recall")
    arguments = parser.parse_args()
    asyncio.run(report(arguments.memories, arguments.data))


if __name__ == "__main__":
    main()
