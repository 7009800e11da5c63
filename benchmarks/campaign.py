"""What a prompt holds of a long campaign: python -m benchmarks.campaign PATH

PATH is JSON Lines. Its `turn` rows (`session`, `speaker`, `text`, `reply`) are played through the
real pipeline with default settings, one narrator and a new scene for each sitting. Each `ask` row
(`type`, `speaker`, `text`, `need`) then opens a new scene, and is undone. Its evidence is in the
prompt if every list in `need` has one of its strings there. The floor is the share of such
questions when the model writes no records.
"""

import argparse
import asyncio
import json
import tempfile
import uuid
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import mean
from typing import Any, TypeAlias

from benchmarks.material import print_row
from emorag.core.places.place import Person
from tests.loopback.openai import ModelServer
from tests.support.club import HALL, OWNER, Club, attached
from tests.support.story import go_quiet, takes_notes

FLOOR_AIM = 0.55
_NARRATOR = {"name": "Narrator", "description": "The game master, who tells the story."}

Row: TypeAlias = dict[str, Any]
Scribe: TypeAlias = Callable[[Row], str | Awaitable[str]]
"""Answers the body of a background request."""


@dataclass(frozen=True)
class Asked:
    question: Row
    messages: list[Row]
    """The prompt that the narrator was given."""

    @property
    def has_evidence(self) -> bool:
        prompt = "\n".join(message["content"] for message in self.messages)
        return all(any(each in prompt for each in wanted) for wanted in self.question["need"])


def read(path: Path, kind: str) -> list[Row]:
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    return [row for row in rows if row["kind"] == kind]


def writes_nothing(_: Row) -> str:
    return "I keep no records."


async def play(turns: Sequence[Row], home: Path, scribe: Scribe = writes_nothing) -> None:
    """Leaves a data folder in which the last sitting has ended, for any number of `ask` calls."""
    reply = ""
    async with _table(home, lambda body: scribe(body) if takes_notes(body) else reply) as (club, _):
        card = attached(json.dumps(_NARRATOR).encode(), "narrator.json")
        await club.say(HALL, OWNER, "/import", attachment=card)
        await club.say(HALL, OWNER, "/character narrator")
        for _, sitting in groupby(turns, itemgetter("session")):
            for turn in sitting:
                reply = turn["reply"]
                await club.say(HALL, _player(turn), turn["text"])
                await club.engine.worker.drain()
            await club.say(HALL, OWNER, "/reset yes")
            await go_quiet(club)


async def ask(questions: Sequence[Row], home: Path) -> list[Asked]:
    asked = []
    async with _table(home, lambda _: "Let me think.") as (club, model):
        for question in questions:
            model.requests.clear()
            await club.say(HALL, _player(question), question["text"])
            (body,) = (each for each in model.requests if not takes_notes(each))
            asked.append(Asked(question, body["messages"]))
            await club.say(HALL, _player(question), "/undo")
    return asked


@asynccontextmanager
async def _table(home: Path, answer: Scribe) -> AsyncIterator[tuple[Club, ModelServer]]:
    async with (
        ModelServer(answer) as model,
        Club(home=home, OPENAI_BASE_URL=model.url, model="scripted") as club,
    ):
        # A data folder that is used again would pass over a message whose id it has seen.
        club.new_id = lambda: f"discord:{uuid.uuid4().hex}"
        yield club, model


def _player(row: Row) -> Person:
    return Person(f"discord:{zlib.crc32(row['speaker'].encode())}", row["speaker"])


def print_floor(asked: Sequence[Asked]) -> None:
    by_type = defaultdict(list)
    for each in asked:
        by_type[each.question["type"]].append(each.has_evidence)
    for name, found in by_type.items():
        print_row(name, f"{sum(found)} of {len(found)}")
    floor = mean(each.has_evidence for each in asked)
    print_row("floor", f"{floor:.2f}", f"≥ {FLOOR_AIM}", floor >= FLOOR_AIM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--home", type=Path, help="a data folder to play into, or to use again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = arguments.home or Path(temporary)
        if not any(home.glob("*")):
            asyncio.run(play(read(arguments.path, "turn"), home))
        print_floor(asyncio.run(ask(read(arguments.path, "ask"), home)))


if __name__ == "__main__":
    main()
