"""The first recall from a bank, against an ordinary turn: python -m benchmarks.cold

Both are the process's CPU time. A turn's includes the scripted model's, which is small.
"""

import argparse
import asyncio
import gc
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.material import furnish, print_row
from emorag.core.memory.bank import Bank
from emorag.core.memory.index import terms
from emorag.core.memory.query import Query
from emorag.core.memory.ranking.strategies import DEFAULT_STRATEGY
from tests.loopback.openai import ModelServer
from tests.support.club import HALL, MARA, Club

_LOADS, _TURNS_A_LOAD, _MOST_TURNS = 5, 10, 10


async def _first_recall_seconds(engine: Any, text: str) -> float:
    key = (await engine.characters.named("", engine.defaults.character)).key
    query = Query(text, await engine.encoder.query(text))
    bank = Bank(engine.database, engine.defaults.embedder, 2**30)
    terms.forget_words()
    # Lets the encoder's threads stop spinning.
    await asyncio.sleep(0.2)
    start = time.process_time()
    await bank.recall(key, [HALL.scope], query, DEFAULT_STRATEGY, 10)
    return time.process_time() - start


async def measure(home: Path, size: int) -> tuple[float, float]:
    """Median seconds of a first recall, and of a turn."""
    talk, loads, turns = await furnish(home, [HALL], size), [], []
    server: Any = ModelServer()
    async with server:
        club: Any = Club(home=home, OPENAI_BASE_URL=server.url, model="scripted")
        async with club:
            # As `emorag run` does once it has started.
            gc.freeze()
            for _ in range(_LOADS):
                for _ in range(_TURNS_A_LOAD):
                    server.default, start = talk.reply(), time.process_time()
                    if (said := await club.say(HALL, MARA, talk.message())) != server.default:
                        raise RuntimeError(f"The turn failed: {said}")
                    turns.append(time.process_time() - start)
                loads.append(await _first_recall_seconds(club.engine, talk.message()))
    return median(loads), median(turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=20_000)
    size = parser.parse_args().memories
    with tempfile.TemporaryDirectory() as home:
        load, turn = asyncio.run(measure(Path(home), size))
    print_row(
        f"First recall from {size:,} memories",
        f"{load:.2f} s of CPU, {load / turn:.1f} × a turn of {turn * 1000:.0f} ms",
        f"≤ {_MOST_TURNS} ×",
        load <= _MOST_TURNS * turn,
    )


if __name__ == "__main__":
    main()
