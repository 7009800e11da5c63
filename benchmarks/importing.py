"""Import time against embedding alone: python -m benchmarks.importing BOOK.txt"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

from sentence_transformers import SentenceTransformer

from emorag.bot.app import open_engine
from emorag.bot.settings import DEFAULT_EMBEDDER, Settings
from emorag.core.importing.formats.recognise import read_upload
from emorag.core.importing.plan import Destination
from emorag.core.models.embedding.embedder import SentenceEmbedder


async def import_seconds(data: bytes) -> float:
    """Reading, cutting, embedding, rating and storing, into an empty database."""
    with tempfile.TemporaryDirectory() as home:
        async with open_engine(Settings(home=Path(home))) as engine:
            await engine.encoder.texts(["Loading the model is not counted."])
            start = time.perf_counter()
            plan = await engine.importer.plan(read_upload(data, "book.txt"), Destination("book"))
            await engine.importer.apply(plan)
            return time.perf_counter() - start


def embedding_seconds(data: bytes) -> float:
    """Plain sentence-transformers on the same chunks, already cut."""
    cutter, model = SentenceEmbedder(DEFAULT_EMBEDDER), SentenceTransformer(DEFAULT_EMBEDDER)
    memories = read_upload(data, "book.txt").memories
    chunks = [chunk for memory in memories for chunk in cutter.chunks(memory.spoken)]
    model.encode(chunks[:8])
    start = time.perf_counter()
    model.encode(chunks)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    text = parser.parse_args().book.read_text(encoding="utf-8-sig")
    size = len(text) // 10
    tenth = asyncio.run(import_seconds(text[4 * size : 5 * size].encode()))
    whole, alone = asyncio.run(import_seconds(text.encode())), embedding_seconds(text.encode())
    print(f"import {whole:.1f} s, embedding alone {alone:.1f} s: {whole / alone:.2f} ×")
    print(f"a tenth of the text {tenth:.1f} s: ten times the text takes {whole / tenth:.1f} ×")


if __name__ == "__main__":
    main()
