"""A bystander's wait for a reply while someone makes trouble: python -m benchmarks.bystander

Each row starts a new bot, with no rate limit and no pause for further messages. The bystander
plays in other channels of the same server, one turn after another. Ratios are to the median of
their turns just before the trouble. A card is imported, started and played, also if it is refused.
"""

import argparse
import asyncio
import shutil
import tempfile
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.material import Talk, furnish
from benchmarks.stage import GIVE_UP_SECONDS, Stage
from benchmarks.troubles import TROUBLES, Trouble
from emorag.core.text.words import excerpt
from tests.loopback.discord import DiscordLoopback
from tests.loopback.media import MediaServer
from tests.loopback.telegram import TelegramLoopback
from tests.support.traffic import start_bot, stop_bot

AIM = 5
_USUAL_TURNS = 3
_SETTINGS = {
    "EMORAG_ALLOW": "*",
    "EMORAG_USER_RATE_LIMIT": "0",
    "EMORAG_PAUSE_SECONDS": "0",
    "EMORAG_LOG_LEVEL": "error",
}


async def _make(trouble: Trouble, stage: Stage) -> str:
    outcome = await trouble.apply(stage)
    while trouble.repeats and stage.going:
        await trouble.apply(stage)
    return outcome


async def _measure(trouble: Trouble, stage: Stage, seconds: float) -> str:
    # The first turn loads the bank.
    _, *before = [await stage.bystanders_wait(trouble.on_telegram) for _ in range(1 + _USUAL_TURNS)]
    if max(before) >= GIVE_UP_SECONDS:
        raise TimeoutError("The bot does not answer even before the trouble.")
    if trouble.prepare:
        await trouble.prepare(stage)
    stage.until = time.monotonic() + seconds
    making, waits = asyncio.create_task(_make(trouble, stage)), []
    while not making.done():
        waits.append(await stage.bystanders_wait(trouble.on_telegram))
    usual, worst = median(before), max(waits)
    at_least = "over " if worst >= GIVE_UP_SECONDS else ""
    missed = " (missed)" if worst > AIM * usual else ""
    cells = (
        trouble.title,
        f"{usual * 1000:.0f} ms",
        str(len(waits)),
        f"{median(waits) / usual:.1f} ×",
        f"{at_least}{worst / usual:.1f} ×{missed}",
        excerpt(making.result(), 60),
    )
    return f"| {' | '.join(cells)} |"


async def _row(trouble: Trouble, home: Path, talk: Talk, seconds: float, delay: float) -> str:
    async with DiscordLoopback() as discord, TelegramLoopback() as telegram, MediaServer() as model:
        model.requests = deque(maxlen=1)
        stage = Stage(discord, telegram, model, talk, delay)
        platform = telegram if trouble.on_telegram else discord
        media = dict.fromkeys(("EMORAG_VISION_MODEL", "EMORAG_TRANSCRIBE_MODEL"), "senses")
        settings = {"EMORAG_HOME": str(home), **_SETTINGS, **media}
        bot = start_bot({**settings, **platform.env, **model.env})
        try:
            stage.pid = bot.pid
            await platform.ready(timeout=300)
            return await _measure(trouble, stage, seconds)
        finally:
            await stop_bot(bot, kill=True)


def report(names: Sequence[str], seconds: float, delay: float) -> None:
    print(f"The model takes {delay:g} s. The aim is at most {AIM} × the usual wait.\n")
    print("| Input | Usual wait | Turns | Median | Worst | The first answer to the input |")
    print("|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        furnished = Path(folder) / "furnished"
        talk = asyncio.run(furnish(furnished))
        for name in dict.fromkeys(names or TROUBLES):
            home = shutil.copytree(furnished, Path(folder) / name)
            print(asyncio.run(_row(TROUBLES[name], home, talk, seconds, delay)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of rows; default: {' '.join(TROUBLES)}")
    parser.add_argument("--seconds", type=float, default=3, help="for which an input is repeated")
    parser.add_argument("--delay", type=float, default=0.2, help="of the model, in seconds")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - TROUBLES.keys():
        parser.error(f"there is no row {min(unknown)}")
    report(**vars(arguments))


if __name__ == "__main__":
    main()
