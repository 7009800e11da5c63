"""How long a large import keeps other writers waiting: python -m benchmarks.import_wait

The vectors are made up, as encoding this many would take twenty minutes and holds no lock.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path
from unittest.mock import AsyncMock, patch

from benchmarks.material import print_row
from emorag.bot.app import open_database, open_engine
from emorag.bot.settings import Settings
from emorag.core.importing.material import Material
from emorag.core.importing.plan import Destination
from emorag.core.storage.database import Database
from tests.support.made_up_banks import World

_MOST_SECONDS = 0.5


async def _longest_wait(database: Database, importing: asyncio.Task[object]) -> float:
    longest = 0.0
    while not importing.done():
        start = time.perf_counter()
        async with database.transaction() as tx:
            longest = max(longest, time.perf_counter() - start)
            await tx.execute("UPDATE meta SET value = value")
        await asyncio.sleep(0.02)
    return longest


async def measure(home: Path, size: int) -> tuple[float, float]:
    """The longest wait of a writer in the same process, and of one with its own connection."""
    made_up, settings = World(seed=0).memories(1, size), Settings(home=home)
    material = Material(memories=[each.memory for each in made_up])
    encode = AsyncMock(return_value=[each.encoding for each in made_up])
    async with open_engine(settings) as engine, open_database(settings) as other:
        with patch.object(engine.encoder, "memories", encode):
            plan = await engine.importer.plan(material, Destination("large"))
            importing = asyncio.create_task(engine.importer.apply(plan))
            waits = await asyncio.gather(
                _longest_wait(engine.database, importing), _longest_wait(other, importing)
            )
        if (added := (await importing).added) != size:
            raise RuntimeError(f"Only {added} memories were stored.")
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    size = parser.parse_args().memories
    with tempfile.TemporaryDirectory() as home:
        own, other = asyncio.run(measure(Path(home), size))
    print_row(
        f"Longest wait to write during an import of {size:,} memories",
        f"{own:.2f} s, and {other:.2f} s on another connection",
        f"≤ {_MOST_SECONDS} s",
        max(own, other) <= _MOST_SECONDS,
    )


if __name__ == "__main__":
    main()
