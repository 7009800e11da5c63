"""The web app's lists in a small and a large bank, and its search: python -m benchmarks.web"""

import argparse
import asyncio
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.material import Talk, furnish, print_row
from tests.loopback.openai import ModelServer
from tests.support.club import ADMIN, HALL, MARA, NOOR
from tests.support.web import WebClub

_AT = f"at={HALL.community}"
_TURN, _SEARCH = "A turn", "Search"
_WARM_UP_ROUNDS, _MOST_GROWTH = 3, 3


def _lists() -> dict[str, tuple[Any, str]]:
    """Who opens each list, and its address. All the bank's memories are Noor's."""
    memory, spring = f"/memory?{_AT}", datetime.now(UTC).date() - timedelta(days=200)
    return {
        "The story": (ADMIN, memory),
        "by person": (ADMIN, f"{memory}&person={NOOR.id}"),
        "by a person with few memories": (ADMIN, f"{memory}&person={MARA.id}"),
        "by emotion": (ADMIN, f"{memory}&feeling=fear"),
        "by an emotion that none has": (ADMIN, f"{memory}&feeling=neutral"),
        "by date": (ADMIN, f"{memory}&until={spring}"),
        "a late page": (ADMIN, f"{memory}&start=600"),
        "pinned": (ADMIN, f"{memory}&only=pinned"),
        "A player's own story": (NOOR, memory),
        "The past": (ADMIN, f"{memory}&part=past"),
        "Feelings": (ADMIN, f"/memory/feelings?{_AT}&person={NOOR.id}"),
        "My data": (NOOR, "/my-data"),
        "Characters": (ADMIN, f"/characters?{_AT}"),
        "Personality": (ADMIN, f"/personality?{_AT}"),
        "Community": (ADMIN, f"/community?{_AT}"),
    }


async def _round(club: Any, clients: dict[Any, Any], talk: Talk) -> dict[str, float]:
    search = f"/memory?{_AT}&search={talk.line(2, 4)}"
    seconds = {}
    for name, (person, address) in (_lists() | {_SEARCH: (ADMIN, search)}).items():
        start = time.perf_counter()
        if (answer := await clients[person].get(address)).status != 200:
            raise RuntimeError(f"{address} gave {answer.status}")
        seconds[name] = time.perf_counter() - start
    start = time.perf_counter()
    await club.say(HALL, NOOR, talk.message())
    return seconds | {_TURN: time.perf_counter() - start}


async def measure(sizes: tuple[int, int], rounds: int) -> list[dict[str, float]]:
    """For each size, the median seconds of each request. The sizes are taken in rotation."""
    taken: list[dict[str, list[float]]] = [defaultdict(list), defaultdict(list)]
    async with AsyncExitStack() as stack:
        model: Any = await stack.enter_async_context(ModelServer())
        sites = []
        for size in sizes:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            talk = await furnish(home, [HALL], size)
            club: Any = WebClub(home=home, OPENAI_BASE_URL=model.url, model="scripted")
            await stack.enter_async_context(club)
            await club.say(HALL, MARA, talk.message())
            sites.append((club, {person: await club.client(person) for person in (ADMIN, NOOR)}))
        for _ in range(_WARM_UP_ROUNDS + rounds):
            for site, times in zip(sites, taken, strict=True):
                model.default = talk.reply()
                for name, seconds in (await _round(*site, talk)).items():
                    times[name].append(seconds)
    return [{name: median(row[_WARM_UP_ROUNDS:]) for name, row in each.items()} for each in taken]


def report(small: int = 1000, large: int = 100_000, rounds: int = 20) -> None:
    few, many = asyncio.run(measure((small, large), rounds))
    for name in _lists():
        growth = many[name] / few[name]
        figure = f"{many[name] * 1000:.0f} ms at {large:,}, {growth:.2f} × that at {small:,}"
        print_row(name, figure, f"≤ {_MOST_GROWTH} ×", growth <= _MOST_GROWTH)
    share = many[_SEARCH] / many[_TURN]
    figure = f"{many[_SEARCH] * 1000:.0f} ms at {large:,}, {share:.2f} × a turn"
    print_row(_SEARCH, figure, "≤ 1 ×", share <= 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    for flag in ("--small", "--large", "--rounds"):
        parser.add_argument(flag, type=int)
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
