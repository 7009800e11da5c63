"""How near the 8-bit embedder is to the published model: python -m benchmarks.fidelity [FILE]

FILE has one text a line. The default is the bundled canon and the judge's test answers.
"""

import argparse
import asyncio
import json
import random
from pathlib import Path

import numpy as np

from benchmarks.judge import ANSWERS
from benchmarks.material import print_row
from emorag.bot.settings import DEFAULT_EMBEDDER
from emorag.core.importing.bundled import read_bundled
from emorag.core.models.embedding.embedder import SentenceEmbedder
from emorag.core.models.embedding.sentence_model import TorchModel
from emorag.core.models.local.hub import load_pretrained

_LOWEST = 0.99


def _bundled() -> list[str]:
    canon = [memory.text for each in read_bundled().values() for memory in each.memories]
    return canon + [json.loads(line)["answer"] for line in ANSWERS.read_text("utf-8").splitlines()]


def report(file: Path | None = None, count: int = 600) -> None:
    texts = file.read_text("utf-8").splitlines() if file else _bundled()
    texts = random.Random(0).sample(texts, min(count, len(texts)))
    embedder = SentenceEmbedder(DEFAULT_EMBEDDER)
    # The published model drops the end of a long text, so both are given the same passages.
    passages = [passage for text in texts for passage in embedder.chunks(text)]
    theirs = load_pretrained(TorchModel, DEFAULT_EMBEDDER, "EMORAG_EMBEDDER").encode(passages)
    cosines = np.sum(asyncio.run(embedder.embed(passages)) * theirs, axis=1)
    print_row(
        f"Cosine of 8-bit vectors to the published model's, {len(passages):,} passages",
        f"mean {cosines.mean():.4f}, lowest {cosines.min():.4f}",
        f"lowest ≥ {_LOWEST}",
        cosines.min() >= _LOWEST,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("file", type=Path, nargs="?", default=None)
    parser.add_argument("--count", type=int)
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
