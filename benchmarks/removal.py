"""What the other players lose when one forgets a post or erases: python -m benchmarks.removal FILE

The file is a campaign, as JSON Lines with `kind` (turn), `session`, `speaker`, `text` and `reply`.
It is played with the default settings and its own replies. `--show` prints each lost sentence.
"""

import asyncio
import json
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.material import print_row
from emorag.core.places.place import Person
from emorag.core.removal import changes
from emorag.core.removal.sentences import spans
from emorag.core.storage.database import Database, Transaction
from emorag.core.storage.people import erasure
from emorag.core.storage.story.sources import refs
from tests.loopback.openai import ModelServer
from tests.support.club import ADMIN, HALL, Club

_LINES = "SELECT id, author, answers, text FROM lines"


class _RollBackError(Exception):
    pass


def _sentences(text: str) -> list[str]:
    """Without the quotes and asterisks, which move when a neighbour goes."""
    return [text[start:end].strip(' \n*"«»') for start, end in spans(text) if text]


async def _tried(
    database: Database, act: Callable[[Transaction], Awaitable[None]], own: set[int]
) -> tuple[list[str], int, float]:
    """The sentences that other lines lose, how many only lose a name, and the seconds taken."""
    before = {row["id"]: row["text"] for row in await database.fetch(_LINES)}
    with suppress(_RollBackError):
        async with database.transaction() as tx:
            start = time.perf_counter()
            await act(tx)
            seconds = time.perf_counter() - start
            after = {row["id"]: row["text"] for row in await tx.fetch(_LINES)}
            raise _RollBackError
    lost, renamed = list[str](), 0
    for number in before.keys() - own:
        old, new = _sentences(before[number]), _sentences(after.get(number, ""))
        changed = [each for each in old if each not in new]
        neutral = [each for each in new if each not in old]
        kept = {get_close_matches(each, changed, 1, 0)[0] for each in neutral}
        lost += (each for each in changed if each not in kept)
        renamed += len(neutral)
    return lost, renamed, seconds


async def _measure(turns: list[dict[str, Any]], show: bool) -> None:
    server: Any = ModelServer()
    names = dict.fromkeys(turn["speaker"] for turn in turns)
    people = {name: Person(f"discord:{number}", name) for number, name in enumerate(names, 70)}
    with tempfile.TemporaryDirectory() as home:
        club: Any
        async with server, Club(home=home, OPENAI_BASE_URL=server.url, model="m") as club:
            for command in ("/create Narrator\nThe game master.", "/character narrator"):
                await club.say(HALL, ADMIN, command)
            for earlier, turn in zip([turns[0], *turns], turns, strict=False):
                if turn["session"] != earlier["session"]:
                    await club.say(HALL, ADMIN, "/reset")
                server.script.append(turn["reply"])
                await club.say(HALL, people[turn["speaker"]], turn["text"])
            database = club.engine.database
            said, results = await database.fetch(_LINES), []
            for post in (row["id"] for row in said if row["answers"] is None):
                own = {post, *(row["id"] for row in said if row["answers"] == post)}
                forget = partial(changes.forget, community=HALL.community, refs=refs([post]))
                results.append(await _tried(database, forget, own))
            average = mean(len(lost) for lost, _, _ in results)
            print_row("Sentences lost to one forgotten post", f"{average:.2f}", "< 1", average < 1)
            print_row("The most for one post", str(max(len(lost) for lost, _, _ in results)))
            print_row("Time to forget one", f"{mean(each[2] for each in results[1:]):.2f} s")
            print(*(each for lost, _, _ in results for each in lost if show), sep="\n")
            for person in people.values():
                own = {row["id"] for row in said if row["author"] == person.id}
                texts = (await erasure.story_of(database, person.id))[HALL.community]
                erase = partial(
                    changes.erase, community=HALL.community, refs=texts, person=person, readers=()
                )
                lost, renamed, seconds = await _tried(database, erase, own)
                others = sum(len(_sentences(row["text"])) for row in said if row["id"] not in own)
                print_row(
                    f"Erasing {person.name}",
                    f"{len(lost)} of {others} sentences lost, {renamed} renamed, {seconds:.1f} s",
                )
                print(*(lost if show else ()), sep="\n")


if __name__ == "__main__":
    rows = map(json.loads, Path(sys.argv[1]).read_text(encoding="utf-8").splitlines())
    asyncio.run(_measure([row for row in rows if row["kind"] == "turn"], "--show" in sys.argv))
