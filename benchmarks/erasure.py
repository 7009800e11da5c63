"""What erasing one line costs in a small and in a large community: python -m benchmarks.erasure"""

import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.material import furnish, print_row
from emorag.core.places.place import Person
from tests.loopback.openai import ModelServer
from tests.support.club import HALL, NOOR, Club

_SIZES = (5_000, 50_000)
_ROUNDS = 9


async def _seconds(size: int) -> float:
    """The median processor time of an erasure whose words a reply to someone else repeated."""
    server: Any = ModelServer("So the word is quokkalith.")
    times = []
    with tempfile.TemporaryDirectory() as home:
        await furnish(Path(home), [HALL], size)
        club: Any
        async with server, Club(home=home, OPENAI_BASE_URL=server.url, model="m") as club:
            for number in range(_ROUNDS):
                visitor = Person(f"discord:9{number}", f"Visitor {number}")
                await club.say(HALL, visitor, "My word is quokkalith.")
                await club.say(HALL, NOOR, "What was that word?")
                start = time.process_time()
                await club.say(HALL, visitor, "/privacy erase yes")
                times.append(time.process_time() - start)
                if "quokkalith" in str((await club.remembered())[-1]):
                    raise RuntimeError("The erasure left the word behind.")
    return median(times)


def report() -> None:
    small, large = (asyncio.run(_seconds(size)) for size in _SIZES)
    print_row(f"Erasing one line among {_SIZES[0]:,} memories", f"{small * 1000:.0f} ms")
    print_row(
        f"The same among {_SIZES[1]:,}",
        f"{large * 1000:.0f} ms, {large / small:.2f} × that",
        "≤ 2 ×",
        large <= 2 * small,
    )


if __name__ == "__main__":
    report()
