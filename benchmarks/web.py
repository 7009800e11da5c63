"""The web app's lists in a small and a large bank, and its search: python -m benchmarks.web"""

import argparse
import asyncio
import re
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.material import Talk, furnish, print_row
from emorag.core.cast.character import Profile
from tests.loopback.openai import ModelServer
from tests.support.club import ADMIN, HALL, MARA, NOOR
from tests.support.long_chat import store_turns
from tests.support.web import WebClub

_AT = f"at={HALL.community}"
_TURN, _SEARCH = "A turn", "Search"
_OPEN, _SCROLL = "Opening a chat", "Scrolling back a page"
_WARM_UP_ROUNDS, _MOST_GROWTH, _MOST_GROWTH_OF_A_CHAT = 3, 3, 1.5
_CARDS, _MOST_FOR_CARDS = (20, 500), 1.5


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


async def _chat_round(client: Any, last_line: int) -> dict[str, float]:
    requests = {
        _OPEN: "/chat/holmes",
        # The latest page has 60 lines, so the short chat has 40 before it. Both get that many.
        _SCROLL: f"/chat/holmes?before={last_line - 59}&count=40",
        "The list of chats": "/chats",
        "Searching them for a common word": "/chats?search=the",
        "Searching them for one that none has": "/chats?search=zebra",
    }
    seconds = {}
    for name, address in requests.items():
        start = time.perf_counter()
        if (answer := await client.get(address)).status != 200:
            raise RuntimeError(f"{address} gave {answer.status}")
        seconds[name] = time.perf_counter() - start
    return seconds


async def _branch_and_delete(client: Any, last_line: int) -> dict[str, float]:
    start = time.perf_counter()
    branch = (await client.post("/chat/holmes/branch", line=last_line)).events[-1]["go"]
    branched = time.perf_counter()
    (scene,) = re.findall('data-scene="(.*?)"', (await client.get(branch)).text)
    if error := (await client.post(f"{branch}/delete-scene", scene=scene)).error:
        raise RuntimeError(error)
    return {"A branch": branched - start, "Deleting it": time.perf_counter() - branched}


async def measure_chats(sizes: tuple[int, int], rounds: int) -> list[dict[str, float]]:
    """As `measure`, for a web chat with so many turns. It is branched only once."""
    taken: list[dict[str, list[float]]] = [defaultdict(list), defaultdict(list)]
    async with AsyncExitStack() as stack:
        model: Any = await stack.enter_async_context(ModelServer())
        chats = []
        for size in sizes:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            talk = await furnish(home)
            club: Any = WebClub(home=home, OPENAI_BASE_URL=model.url, model="scripted")
            await stack.enter_async_context(club)
            turns = [(talk.message(), talk.reply()) for _ in range(size)]
            lines = await store_turns(club, MARA, "holmes", turns)
            chats.append((await club.client(MARA), lines[-1]))
        for _ in range(_WARM_UP_ROUNDS + rounds):
            for chat, times in zip(chats, taken, strict=True):
                for name, seconds in (await _chat_round(*chat)).items():
                    times[name].append(seconds)
        return [
            {name: median(row[_WARM_UP_ROUNDS:]) for name, row in times.items()}
            | await _branch_and_delete(*chat)
            for chat, times in zip(chats, taken, strict=True)
        ]


def report_chats(short: int = 50, long: int = 5000, rounds: int = 20) -> None:
    few, many = asyncio.run(measure_chats((short, long), rounds))
    for name, seconds in many.items():
        growth, has_target = seconds / few[name], name in (_OPEN, _SCROLL)
        figure = f"{seconds * 1000:,.0f} ms at {long:,} turns, {growth:.2f} × that at {short:,}"
        target = f"≤ {_MOST_GROWTH_OF_A_CHAT} ×" if has_target else ""
        print_row(name, figure, target, growth <= _MOST_GROWTH_OF_A_CHAT or not has_target)


def _card(talk: Talk, number: int) -> Profile:
    """About 15,000 characters, as a popular card with a small lorebook has."""
    entries = [{"keys": [talk.line(1, 2)], "content": talk.line(80, 120)} for _ in range(16)]
    tags = [talk.line(1, 2) for _ in range(6)]
    return Profile(
        name=f"{talk.line(2, 3)} {number}",
        description=talk.line(900, 1100),
        notes=talk.line(40, 80),
        lorebook={"entries": entries},
        card={"data": {"tags": tags, "creator": talk.line(1, 2)}},
    )


async def measure_galleries(rounds: int) -> list[dict[str, float]]:
    """As `measure`, for galleries of each size, in a player's own chats. Pictures load later."""
    taken: list[dict[str, list[float]]] = [defaultdict(list), defaultdict(list)]
    async with AsyncExitStack() as stack:
        model: Any = await stack.enter_async_context(ModelServer())
        clients = []
        for size in _CARDS:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            talk = await furnish(home)
            club: Any = WebClub(home=home, OPENAI_BASE_URL=model.url, model="scripted")
            store = (await stack.enter_async_context(club)).engine.characters
            for number in range(len(await store.listings(NOOR.id)), size):
                async with club.engine.database.transaction() as tx:
                    await store.save(tx, NOOR.id, f"card-{number}", _card(talk, number))
            clients.append(await club.client(NOOR))
        screens = {"The gallery": "/characters", "A chat beside it": "/chat/holmes"}
        for _ in range(_WARM_UP_ROUNDS + rounds):
            for client, times in zip(clients, taken, strict=True):
                for name, address in screens.items():
                    start = time.perf_counter()
                    if (answer := await client.get(address)).status != 200:
                        raise RuntimeError(f"{address} gave {answer.status}")
                    times[name].append(time.perf_counter() - start)
    return [{name: median(row[_WARM_UP_ROUNDS:]) for name, row in each.items()} for each in taken]


def report_galleries(rounds: int = 20) -> None:
    (small, large), (few, many) = _CARDS, asyncio.run(measure_galleries(rounds))
    for name, seconds in many.items():
        growth = seconds / few[name]
        figure = f"{seconds * 1000:.0f} ms with {large} cards, {growth:.2f} × that with {small}"
        print_row(name, figure, f"≤ {_MOST_FOR_CARDS} ×", growth <= _MOST_FOR_CARDS)


def report(small: int = 1000, large: int = 100_000, rounds: int = 20) -> None:
    few, many = asyncio.run(measure((small, large), rounds))
    for name in _lists():
        growth = many[name] / few[name]
        figure = f"{many[name] * 1000:.0f} ms at {large:,}, {growth:.2f} × that at {small:,}"
        print_row(name, figure, f"≤ {_MOST_GROWTH} ×", growth <= _MOST_GROWTH)
    share = many[_SEARCH] / many[_TURN]
    figure = f"{many[_SEARCH] * 1000:.0f} ms at {large:,}, {share:.2f} × a turn"
    print_row(_SEARCH, figure, "≤ 1 ×", share <= 1)
    report_chats(rounds=rounds)
    report_galleries(rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    for flag in ("--small", "--large", "--rounds"):
        parser.add_argument(flag, type=int)
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
