"""Whether the current fact reaches the prompt, in whole played stories: python -m benchmarks.story

Each file in tests/support/stories/ is played through the real pipeline with no notes taken: all the
old facts among half of the small talk, then their changes among the rest. Each question is asked in
another channel after one line of small talk, so only recall can bring anything back, and is then
undone.
"""

import asyncio
import random
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.material import furnish, print_row
from emorag.core.places.place import Person
from tests.loopback.openai import ModelServer
from tests.support.club import GARDEN, HALL, Club
from tests.support.story import repeated_share

STORIES = Path(__file__).parents[1] / "tests/support/stories"
MOODS = ("calm", "distress")
FOUND_AIM, REPEATED_AIM, CACHED_TURNS = 0.9, 0.75, 80


def _script(story: dict[str, Any], chance: random.Random) -> list[str]:
    talk = [[line] for line in story["small_talk"]]
    before, after = talk[: len(talk) // 2], talk[len(talk) // 2 :]
    for change in story["change"]:
        before.insert(chance.randrange(len(before)), [change["old"]])
        after.insert(chance.randrange(len(after)), change["new"])
    return [line for lines in before + after for line in lines]


async def play(story: dict[str, Any], home: Path) -> tuple[dict[str, list[bool]], float]:
    chance = random.Random(0)
    player, found = Person("discord:7", story["player"]), defaultdict(list)
    async with (
        ModelServer(lambda _: chance.choice(story["replies"])) as model,
        Club(home=home, OPENAI_BASE_URL=model.url, model="scripted") as club,
    ):
        for line in _script(story, chance):
            await club.say(HALL, player, line)
        repeated = repeated_share([body["messages"] for body in model.requests[:CACHED_TURNS]])
        for change in story["change"]:
            await club.say(GARDEN, player, chance.choice(story["small_talk"]))
            for mood in MOODS:
                await club.say(GARDEN, player, change[mood])
                found[mood].append(change.get("fact", change["new"][-1]) in model.prompt())
                await club.say(GARDEN, player, "/undo")
            await club.say(GARDEN, player, "/undo")
    return found, repeated


async def report() -> None:
    for folder in sorted(STORIES.iterdir(), reverse=True):
        all_found: list[bool] = []
        for file in sorted(folder.glob("*.toml")):
            with tempfile.TemporaryDirectory() as home:
                await furnish(Path(home))
                found, repeated = await play(tomllib.loads(file.read_text("utf-8")), Path(home))
            all_found += (each for mood in MOODS for each in found[mood])
            shares = ", ".join(f"{mood} {mean(found[mood]):.0%}" for mood in MOODS)
            print_row(f"{folder.name}/{file.stem}, {len(found['calm'])} changes", shares)
            name = f"  repeated from the last prompt, {CACHED_TURNS} turns"
            print_row(name, f"{repeated:.0%}", f"≥ {REPEATED_AIM:.0%}", repeated >= REPEATED_AIM)
        share = mean(all_found)
        print_row(f"{folder.name}, all", f"{share:.1%}", f"≥ {FOUND_AIM:.0%}", share >= FOUND_AIM)


if __name__ == "__main__":
    asyncio.run(report())
