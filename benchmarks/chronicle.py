"""The chronicle in a long campaign: python -m benchmarks.chronicle PATH [--relay FOLDER]

PATH is a campaign, as for `benchmarks.campaign`. A scripted model writes records of the usual size,
which shows what they cost: calls for each reply with three characters, and whether requests fit and
turns stay quick at ten times the length.

With --relay, a capable model of your choice writes the records. Each request appears in FOLDER as
`request-N.txt`, and the run waits for `answer-N.txt`. Each question's prompt is then saved as
`prompt-N.txt`, for a model that has seen nothing else to answer.
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks import campaign
from benchmarks.campaign import Row
from benchmarks.material import furnish, print_row
from emorag.core.models import tokens
from emorag.core.places.place import Person
from tests.loopback.openai import ModelServer
from tests.support.club import HALL, OWNER, Club
from tests.support.story import material, takes_notes

CONTEXT, CALLS_AIM, TIME_AIM, TIMES = 8192, 1.15, 1.2, 10
_FACTS, _CHANGED, _TIMED = 18, 5, 40


def _as_text(messages: Sequence[Row]) -> str:
    return "\n\n".join(f"=== {each['role']} ===\n{each['content']}" for each in messages)


async def relay(path: Path, folder: Path) -> None:
    numbers, home = itertools.count(1), folder / "home"

    async def scribe(body: Row) -> str:
        number = next(numbers)
        (folder / f"request-{number:02}.txt").write_text(_as_text(body["messages"]), "utf-8")
        answer = folder / f"answer-{number:02}.txt"
        while not (answer.exists() and answer.stat().st_size):  # noqa: ASYNC110 (another program writes it)
            await asyncio.sleep(0.3)
        return answer.read_text("utf-8")

    if not home.exists():
        await campaign.play(campaign.read(path, "turn"), home, scribe)
    for number, asked in enumerate(await campaign.ask(campaign.read(path, "ask"), home), start=1):
        (folder / f"prompt-{number:02}.txt").write_text(_as_text(asked.messages), "utf-8")


def excerpts(body: Row) -> str:
    """Records that are cut from the lines, as many and as long as a capable model's."""
    known, _, script = material(body).partition("New lines:")
    said = re.findall(r"(?m)^(\d+)\. ([^:]+): (.*)", script)
    old = re.findall(r"(?m)^F\d+", known)[:_CHANGED]
    facts = [
        {"about": text.strip('*"«')[:12], "kind": "thing", "fact": text[:140], "lines": [number]}
        for number, _, text in said[:_FACTS]
    ]
    for fact, replaced in zip(facts, old, strict=False):
        fact["replaces"] = [replaced]
    told = " ".join(text for _, _, text in said)
    arc = {"title": "Earlier", "text": told[:680]}
    return json.dumps({"title": "A day", "chapter": told[:510], "facts": facts, "arc": arc})


async def calls_a_reply(turns: Sequence[Row], home: Path) -> float:
    reply = ""
    async with (
        ModelServer(lambda body: excerpts(body) if takes_notes(body) else reply) as model,
        Club(home=home, OPENAI_BASE_URL=model.url, model="scripted") as club,
    ):
        for name in ("anne", "elizabeth"):
            await club.say(HALL, OWNER, f"/character add {name}")
        for turn, before in zip(turns, [turns[0], *turns], strict=False):
            if turn["session"] != before["session"]:
                await club.say(HALL, OWNER, "/reset yes")
            reply = turn["reply"]
            await club.say(HALL, Person("discord:7", turn["speaker"]), turn["text"])
            await club.engine.worker.drain()
        return len(model.requests) / sum(not takes_notes(body) for body in model.requests)


async def cost_of_a_turn(turns: Sequence[Row], home: Path) -> tuple[float, int]:
    """The processor time of a turn with its share of background work, and the largest request."""
    reply, times = "", []
    async with (
        ModelServer(lambda body: excerpts(body) if takes_notes(body) else reply) as model,
        Club(home=home, OPENAI_BASE_URL=model.url, model="scripted") as club,
    ):
        club.new_id = lambda: f"discord:{time.time_ns()}"
        for turn in turns:
            reply, began = turn["reply"], time.process_time()
            await club.say(HALL, Person("discord:7", turn["speaker"]), turn["text"])
            await club.engine.worker.drain()
            times.append(time.process_time() - began)
    sizes = (tokens.estimate_prompt(e["messages"]) + e["max_tokens"] for e in model.requests)
    # The first turns load the models and the bank.
    warm = times[len(times) - _TIMED :]
    return (sum(warm) - max(warm) + median(warm)) / len(warm), max(sizes)


async def report(path: Path, root: Path) -> None:
    turns = campaign.read(path, "turn")
    await furnish(root / "cast")
    calls = await calls_a_reply(turns, root / "cast")
    print_row("calls for each reply", f"{calls:.2f}", f"≤ {CALLS_AIM}", calls <= CALLS_AIM)
    costs = []
    for times in (1, TIMES):
        # Each round differs a little, or its lines would count as repeats.
        played = [
            turn | {"session": (n, turn["session"]), "text": f"{turn['text']} ({n})"}
            for n in range(times)
            for turn in turns
        ]
        await campaign.play(played, root / str(times), excerpts)
        seconds, largest = await cost_of_a_turn(turns[: _TIMED + 12], root / str(times))
        costs.append(seconds)
        print_row(f"{len(played)} turns: processor time a turn", f"{1000 * seconds:.0f} ms")
        print_row("  largest request, in tokens", str(largest), f"≤ {CONTEXT}", largest <= CONTEXT)
    ratio = costs[1] / costs[0]
    print_row("time at ten times the length", f"{ratio:.2f}×", f"≤ {TIME_AIM}", ratio <= TIME_AIM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--relay", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.relay:
        os.environ["EMORAG_MODEL_TIMEOUT"] = "3600"
        arguments.relay.mkdir(parents=True, exist_ok=True)
        asyncio.run(relay(arguments.path, arguments.relay))
        return
    with tempfile.TemporaryDirectory() as root:
        asyncio.run(report(arguments.path, Path(root)))


if __name__ == "__main__":
    main()
