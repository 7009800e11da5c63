"""Facts against mood for every strategy: python -m benchmarks.recall --data PATH

PATH holds locomo/ and meld/ (see recall_sets) and the rater's corpora (see training.rater).
"""

import argparse
import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks import rater, recall_sets
from benchmarks.recall_sets import Probe, RecallSet
from emorag.core import charts
from emorag.core.emotion.head import EMBEDDER
from emorag.core.emotion.local import LocalRater
from emorag.core.memory.adaptive import Weights
from emorag.core.memory.encoder import Encoder
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.query import Query
from emorag.core.memory.ranking import rank
from emorag.core.memory.segment import Segment
from emorag.core.memory.strategies import STRATEGIES
from emorag.core.models.embedder import SentenceEmbedder

K = 10
OUTBURSTS = ("I'm so scared!", "I am furious with you!", "This is wonderful!", "I feel miserable.")
FOLLOW_UP = "Can you tell me more about that?"
WITHOUT = {
    "words": Weights(words=0),
    "neighbours": Weights(previous=0, previous_question=0, following=0),
    "speaker": Weights(speaker=0),
    "date": Weights(date=0),
    "detail": Weights(detail=0),
    "emotion": Weights(emotion=0),
    "places kept for facts": Weights(kept_for_facts=0, kept_for_facts_if_asked=0),
    "context": Weights(context=0),
}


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
    queries = await encoder.texts([probe.text for probe in recall_set.probes])

    def trial(probe: Probe, query: Query) -> Trial:
        relevant = frozenset(n for n, memory in numbered if memory.source_id in probe.relevant)
        return Trial(segment, query, relevant, K if share_of_k else len(relevant))

    return [trial(p, Query(p.text, q)) for p, q in zip(recall_set.probes, queries, strict=True)]


async def reworded(
    encoder: Encoder, originals: Sequence[Trial], reword: Callable[[int, str], tuple[str, str]]
) -> list[Trial]:
    """`reword` gives each question's new text and the line said before it."""
    pairs = [reword(number, trial.query.text) for number, trial in enumerate(originals)]
    texts = sorted({text for text, _ in pairs})
    encodings = dict(zip(texts, await encoder.texts(texts), strict=True))
    return [
        replace(trial, query=Query(text, encodings[text], context=context))
        for trial, (text, context) in zip(originals, pairs, strict=True)
    ]


async def prepare(data: Path, meld_part: str) -> dict[str, list[Trial]]:
    embedder = SentenceEmbedder(EMBEDDER)
    encoder = Encoder(embedder, LocalRater(embedder), None)
    facts = [trial for one in recall_sets.locomo(data) for trial in await trials(encoder, one)]
    return {
        "Facts": facts,
        "Mood": await trials(encoder, recall_sets.meld(data, meld_part), share_of_k=True),
        "Charged facts": await reworded(
            encoder, facts, lambda n, text: (f"{OUTBURSTS[n % len(OUTBURSTS)]} {text}", "")
        ),
        "Follow-ups": await reworded(encoder, facts, lambda _, text: (FOLLOW_UP, text)),
    }


def score(some: Iterable[Trial], strategy: str, weights: Weights) -> float:
    def one(trial: Trial) -> float:
        hits = rank([trial.segment], trial.query, strategy, K, weights)
        return len(trial.relevant & {hit.memory_id for hit in hits}) / trial.possible

    return float(np.mean([one(trial) for trial in some]))


def draw(points: dict[str, list[float]]) -> bytes:
    with charts.canvas(3.8) as figure:
        axes = figure.subplots()
        for name, (facts, mood, *_) in points.items():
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
    runs = {strategy.name: (strategy.name, Weights()) for strategy in STRATEGIES}
    runs |= {f"without {name}": ("adaptive", weights) for name, weights in WITHOUT.items()}
    table = {name: [score(some, *run) for some in sets.values()] for name, run in runs.items()}

    print("| Strategy | " + " | ".join(sets) + " |\n" + "|---" * (len(sets) + 1) + "|")
    for name, figures in table.items():
        print(f"| {name} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")
    print("Queries:", {name: len(some) for name, some in sets.items()}, flush=True)
    if arguments.plot:
        arguments.plot.write_bytes(draw({s.name: table[s.name] for s in STRATEGIES}))
    rater.report(arguments.data)


if __name__ == "__main__":
    main()
