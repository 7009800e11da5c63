"""What every strategy recalls: python -m benchmarks.recall --data PATH

PATH holds locomo/, realtalk/, madial/ and meld/ (see recall_sets).
"""

import argparse
import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from benchmarks import recall_sets
from benchmarks.recall_sets import Conversation, Probe, RecallSet
from emorag.core import charts
from emorag.core.emotion.head import EMBEDDER
from emorag.core.emotion.local import LocalRater
from emorag.core.memory.encoder import Encoder
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.query import Query, Said
from emorag.core.memory.ranking.rank import rank
from emorag.core.memory.ranking.strategies import STRATEGIES
from emorag.core.memory.ranking.subject import Weights
from emorag.core.models.embedding.embedder import SentenceEmbedder

K = 10
OUTBURSTS = ("I'm so scared!", "I am furious with you!", "This is wonderful!", "I feel miserable.")
FOLLOW_UP = "Can you tell me more about that?"
MOOD = "Mood"
# A question this many before another is from another conversation.
_FAR_AWAY = 300


@dataclass(frozen=True)
class Trial:
    segment: Segment
    query: Query
    relevant: frozenset[int]
    possible: int


async def trials(encoder: Encoder, recall_set: RecallSet, share_of_k: bool = False) -> list[Trial]:
    segment = Segment()
    numbered = list(enumerate(recall_set.memories, start=1))
    encodings = await encoder.memories(recall_set.memories)
    segment.put([StoredMemory(n, 0, "", memory, encodings[n - 1]) for n, memory in numbered])

    async def trial(probe: Probe) -> Trial:
        relevant = frozenset(n for n, memory in numbered if memory.source_id in probe.relevant)
        query = await query_of(encoder, probe.text, [line.text for line in probe.before])
        possible = K if share_of_k else len(relevant)
        return Trial(segment, replace(query, asker=probe.speaker), relevant, possible)

    return [await trial(probe) for probe in recall_set.probes]


async def query_of(encoder: Encoder, text: str, before: Sequence[str] = ()) -> Query:
    vectors = list(await encoder.embedder.embed(before)) if before else []
    return Query(text, await encoder.query(text), before=list(map(Said, before, vectors)))


async def reworded(
    encoder: Encoder,
    originals: Sequence[Trial],
    reword: Callable[[int, str], tuple[str, Sequence[str]]],
) -> list[Trial]:
    """`reword` gives each question's new text and the lines said before it."""
    return [
        replace(trial, query=await query_of(encoder, *reword(number, trial.query.text)))
        for number, trial in enumerate(originals)
    ]


async def prepare(data: Path, meld_part: str) -> dict[str, list[Trial]]:
    embedder = SentenceEmbedder(EMBEDDER)
    encoder = Encoder(embedder, LocalRater(embedder), None)
    talks = {"LoCoMo": recall_sets.locomo(data), "REALTALK": recall_sets.realtalk(data)}
    sets = {
        f"{name} {kind.__name__}": [
            trial
            for conversation in conversations
            for trial in await trials(encoder, kind(conversation))
        ]
        for kind in (Conversation.callbacks, Conversation.questions)
        for name, conversations in talks.items()
    }
    facts = sets["LoCoMo questions"]
    return sets | {
        "MADial English": await trials(encoder, recall_sets.madial(data, "en")),
        "MADial Chinese": await trials(encoder, recall_sets.madial(data, "zh")),
        MOOD: await trials(encoder, recall_sets.meld(data, meld_part), share_of_k=True),
        "Charged questions": await reworded(
            encoder, facts, lambda n, text: (f"{OUTBURSTS[n % len(OUTBURSTS)]} {text}", [])
        ),
        "Follow-ups": await reworded(encoder, facts, lambda _, text: (FOLLOW_UP, [text])),
        "New subject": await reworded(
            encoder, facts, lambda n, text: (text, [facts[n - _FAR_AWAY].query.text])
        ),
    }


def score(some: Sequence[Trial], strategy: str, weights: Weights) -> float:
    def one(trial: Trial) -> float:
        hits = rank([trial.segment], trial.query, strategy, K, weights)
        return len(trial.relevant & {hit.memory_id for hit in hits}) / trial.possible

    return float(np.mean([one(trial) for trial in some]))


def draw(points: dict[str, dict[str, float]]) -> bytes:
    with charts.canvas(3.8) as figure:
        axes = figure.subplots()
        for name, figures in points.items():
            facts, mood = figures["LoCoMo questions"], figures[MOOD]
            axes.scatter(
                facts, mood, s=60, color=charts.ACCENT if name == "adaptive" else charts.GREY
            )
            axes.annotate(
                name, (facts, mood), (7, -9 if name == "s-s" else 3), textcoords="offset points"
            )
        axes.set(xlim=(0, 1), ylim=(0.15, 0.4), title="Facts against mood, top 10")
        axes.set(xlabel="facts recalled (LoCoMo)", ylabel="same emotion (MELD)")
        return charts.as_png(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--meld", default="dev", help="which MELD part: dev or test")
    parser.add_argument("--plot", type=Path, help="where to write the picture")
    arguments = parser.parse_args()
    sets = asyncio.run(prepare(arguments.data, arguments.meld))
    print("| Strategy | " + " | ".join(sets) + " |\n" + "|---" * (len(sets) + 1) + "|")

    def row(title: str, strategy: str, weights: Weights) -> dict[str, float]:
        figures = {name: score(some, strategy, weights) for name, some in sets.items()}
        cells = (f"{figure:.3f}" for figure in figures.values())
        print(f"| {title} | {' | '.join(cells)} |", flush=True)
        return figures

    points = {each.name: row(f"`{each.name}`", each.name, Weights()) for each in STRATEGIES}
    for signal in fields(Weights):
        row(f"without {signal.name}", "adaptive", Weights(**{signal.name: 0}))
    print("Queries:", {name: len(some) for name, some in sets.items()})
    if arguments.plot:
        arguments.plot.write_bytes(draw(points))


if __name__ == "__main__":
    main()
