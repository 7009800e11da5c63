"""The bot's resident memory over many turns with a big bank: python -m benchmarks.soak"""

import argparse
import asyncio
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.crowd import gathered
from benchmarks.material import furnish, print_row
from benchmarks.watched_bot import watched_bot

_READINGS = 10
_MOST_MB = 1500
# Growth within this share of the first reading counts as flat.
_FLAT = 0.05


async def _report(memories: int, chats: int, turns: int) -> None:
    resident, besides_bank = [], []
    with tempfile.TemporaryDirectory() as folder:
        async with gathered(chats) as crowd:
            talk = await furnish(Path(folder), crowd.places, memories // chats)
            short = partial(talk.line, 3, 6)
            crowd.answer_with(short, seconds=0)
            env = crowd.env(Path(folder)) | {"EMORAG_PAUSE_SECONDS": "0"}
            async with watched_bot(env, keep_lags=False) as bot:
                await crowd.ready()
                # A first turn in each chat loads its share of the bank.
                for count in (chats, *[turns // _READINGS] * _READINGS):
                    await crowd.play(short, count)
                    resident.append(bot.process.memory_info().rss / 1e6)
                    besides_bank.append(resident[-1] - bot.bank_bytes.value / 1e6)
    if crowd.chats_in_order() != chats:
        raise RuntimeError("Some messages were not answered once and in order.")
    growth = besides_bank[-1] - besides_bank[0]
    print_row(
        f"Highest resident memory, {memories:,} memories",
        f"{max(resident):,.0f} MB",
        f"≤ {_MOST_MB:,} MB",
        max(resident) <= _MOST_MB,
    )
    print_row(
        f"Less the bank, every {turns // _READINGS:,} turns from 0 to {turns:,}",
        f"{', '.join(f'{each:.0f}' for each in besides_bank)} MB",
        f"flat, within {_FLAT:.0%}",
        growth <= _FLAT * besides_bank[0],
    )


def report(memories: int = 100_000, chats: int = 50, turns: int = 10_000) -> None:
    asyncio.run(_report(memories, chats, turns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    for flag in ("--memories", "--chats", "--turns"):
        parser.add_argument(flag, type=int)
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
