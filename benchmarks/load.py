"""Many chats at once against a model that takes a second: python -m benchmarks.load

It runs on SQLite, and then on a throwaway PostgreSQL with one and two processes, if it finds one
as the tests do. The stand-ins for the platforms and the model share the machine with the bot.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks.crowd import gathered
from benchmarks.material import PlainEncoder, Talk, furnish
from benchmarks.watched_bot import watched_bot
from emorag.bot.app import open_database
from emorag.bot.settings import Settings
from tests.support.postgres import Postgres, find_programs

_PLAIN_TURNS = 30
_WARM_UP_TURNS = 8


def _plain_seconds(plain: PlainEncoder, talk: Talk) -> list[float]:
    return [plain.turn_seconds(talk.message(), talk.reply()) for _ in range(_PLAIN_TURNS)]


def _processor_seconds(processes: list[psutil.Process]) -> float:
    """With their children's, whether those have ended or not."""
    family = [member for each in processes for member in (each, *each.children(recursive=True))]
    return float(sum(sum(member.cpu_times()[:4]) for member in family))


async def _stored_bytes(settings: Settings) -> int:
    query = "SELECT page_count * page_size AS size FROM pragma_page_count, pragma_page_size"
    if settings.database_url:
        query = "SELECT pg_database_size(current_database()) AS size"
    async with open_database(settings) as database:
        return int((await database.fetch(query))[0]["size"])


async def _row(
    plain: PlainEncoder, chats: int, turns: int, server: Postgres | None = None, processes: int = 1
) -> str:
    url = server.new_database() if server else None
    servers = [psutil.Process(server.pid)] if server else []
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        talk = await furnish(home, database_url=url)
        settings = Settings.model_validate({"home": home, "database_url": url})
        plain_seconds, size = _plain_seconds(plain, talk), await _stored_bytes(settings)
        async with gathered(chats, processes) as crowd, AsyncExitStack() as running:
            crowd.answer_with(talk.reply, seconds=1)
            env = crowd.env(home) | ({"EMORAG_DATABASE_URL": url} if url else {})
            bots = [
                await running.enter_async_context(watched_bot(env | own, keep_lags=True))
                for own in (crowd.shared_out(processes) if processes > 1 else [{}])
            ]
            await crowd.ready()
            await crowd.play(talk.message, _WARM_UP_TURNS)
            watched = [bot.process for bot in bots], servers
            start, before = time.monotonic(), list(map(_processor_seconds, watched))
            await crowd.play(talk.message, turns)
            end, after = time.monotonic(), list(map(_processor_seconds, watched))
        size = await _stored_bytes(settings) - size
    rate, allowed = turns / (end - start), 1 / median(plain_seconds + _plain_seconds(plain, talk))
    lags = [late for bot in bots for due, late in bot.lags if start <= due <= end]
    in_bot, in_server = (1000 * (b - a) / turns for a, b in zip(before, after, strict=True))
    cells = (
        "PostgreSQL" if server else "SQLite",
        processes,
        f"{crowd.chats_in_order()} of {chats}",
        f"{rate:.1f}, {rate / allowed:.2f} ×",
        f"{in_bot:.0f} ms" + f", and {in_server:.0f} in the database" * bool(server),
        f"{np.percentile(lags, 99) * 1000:.0f} ms",
        f"{size / turns / 1000:.1f} kB",
    )
    return f"| {' | '.join(map(str, cells))} |"


def report(chats: int = 200, turns: int = 1600, only: str | None = None) -> None:
    plain = PlainEncoder()
    print(
        "| Database | Processes | Chats answered once and in order | Turns a second, and against "
        "plain encodes | Processor time a turn | Loop lag, p99 | Stored a turn |\n"
        + "|---" * 7
        + "|"
    )
    if only != "postgresql":
        print(asyncio.run(_row(plain, chats, turns)), flush=True)
    if only == "sqlite":
        return
    if (programs := find_programs()) is None:
        print("No PostgreSQL with pgvector was found. Set POSTGRES_BIN for its rows.")
        return
    with Postgres(programs) as server:
        for processes in (1, 2):
            print(asyncio.run(_row(plain, chats, turns, server, processes)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    for flag in ("--chats", "--turns"):
        parser.add_argument(flag, type=int)
    parser.add_argument("--only", choices=("sqlite", "postgresql"))
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
