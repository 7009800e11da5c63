"""Semantic vectors from sentence-transformers models."""

import asyncio
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from emorag.core.arrays import Floats, unit
from emorag.core.models.embedding.batching import IN_BULK, Batcher, Chunk
from emorag.core.models.embedding.sentence_model import Chunker, SentenceModel, TorchModel
from emorag.core.models.local.hub import load, load_pretrained
from emorag.core.text.words import tamed

# Recall and emotion are measured to hold in 8 bits for these. Any other runs as published.
_QUANTISED = {"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
# An 8-bit batch runs on two cores at most, so several run side by side.
# Torch spreads one over all cores.
_QUANTISED_TOKENS, _MOST_THREADS = 128, 4
_TORCH_TOKENS = 512
_SHORT_CHARACTERS = 2000
# A longer text is cut a part at a time, which lets other callers in. Any message is one part.
_PART_CHARACTERS = 10_000


class Embedder(Protocol):
    name: str

    async def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector per text, however long. There must be at least one text."""

    async def reads_at_once(self, text: str) -> bool:
        """Whether the model takes all of the text, rather than chunks of it."""


class SentenceEmbedder:
    """Loads on first use. Its own threads do all the work, which keeps it off the event loop."""

    def __init__(self, name: str) -> None:
        self.name = name
        if name in _QUANTISED:
            tokens, threads = _QUANTISED_TOKENS, min(os.cpu_count() or 1, _MOST_THREADS)
        else:
            tokens, threads = _TORCH_TOKENS, 1
        self._batcher = Batcher(self._encode, tokens, threads, "embedder")
        self._cuts_short, self._cuts_long, self._cuts_bulk = (
            ThreadPoolExecutor(1, "chunker") for _ in range(3)
        )
        self._loading = threading.Lock()
        self._loaded: tuple[SentenceModel, Chunker] | None = None

    async def embed(self, texts: Sequence[str]) -> Floats:
        """A text longer than the model reads is the length-weighted mean of its chunks."""
        cutter = self._cutter(texts)
        chunked = [await self._cut(text, cutter) for text in texts]
        chunks = [chunk for pieces in chunked for chunk in pieces]
        weights = np.array([[max(len(chunk.text), 1)] for chunk in chunks], dtype=np.float32)
        starts = np.cumsum([0, *map(len, chunked[:-1])])
        return unit(np.add.reduceat(await self._batcher.run(chunks) * weights, starts))

    async def reads_at_once(self, text: str) -> bool:
        if len(text) > _PART_CHARACTERS:
            return False
        loop, cutter = asyncio.get_running_loop(), self._cutter([text])
        return await loop.run_in_executor(cutter, lambda: self._load()[1].fits(tamed(text)))

    def chunks(self, text: str) -> list[str]:
        return [chunk.text for chunk in self._chunks(text)]

    def _cutter(self, texts: Sequence[str]) -> ThreadPoolExecutor:
        if IN_BULK.get():
            return self._cuts_bulk
        return self._cuts_short if sum(map(len, texts)) <= _SHORT_CHARACTERS else self._cuts_long

    async def _cut(self, text: str, thread: ThreadPoolExecutor) -> list[Chunk]:
        loop, chunks = asyncio.get_running_loop(), []
        for start in range(0, len(text) or 1, _PART_CHARACTERS):
            part = text[start : start + _PART_CHARACTERS]
            chunks += await loop.run_in_executor(thread, self._chunks, part)
        return chunks

    def _chunks(self, text: str) -> list[Chunk]:
        _, chunker = self._load()
        return chunker.chunks(text)

    def _encode(self, texts: Sequence[str]) -> Floats:
        model, _ = self._load()
        return model.encode(texts)

    def _load(self) -> tuple[SentenceModel, Chunker]:
        with self._loading:
            if self._loaded is None:
                model = _open(self.name)
                self._loaded = model, Chunker(model)
            return self._loaded


def _open(name: str) -> SentenceModel:
    if name not in _QUANTISED:
        return load_pretrained(TorchModel, name, "EMORAG_EMBEDDER")
    from emorag.core.models.embedding.quantised import QuantisedModel

    return load(QuantisedModel, name, "EMORAG_EMBEDDER")
