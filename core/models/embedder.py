"""Semantic vectors from sentence-transformers."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from semantic_text_splitter import TextSplitter

from emorag.core.arrays import Floats, unit
from emorag.core.models.hub import load_pretrained

# Room for the tokens that a model adds around the text.
_SPECIAL_TOKENS = 4


class Embedder(Protocol):
    name: str

    async def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector per text, however long. There must be at least one text."""


class SentenceEmbedder:
    """Loads on first use. One thread does all the work, which keeps it off the event loop."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="embedder")

    async def embed(self, texts: Sequence[str]) -> Floats:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._embed, texts)

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        return load_pretrained(SentenceTransformer, self.name, "EMORAG_EMBEDDER")

    @cached_property
    def _splitter(self) -> TextSplitter:
        capacity = self._model.max_seq_length - _SPECIAL_TOKENS
        return TextSplitter.from_callback(self._count_tokens, capacity)

    def _count_tokens(self, text: str) -> int:
        return len(self._model.tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def chunks(self, text: str) -> list[str]:
        if self._count_tokens(text) + 2 <= self._model.max_seq_length:
            return [text]
        return self._splitter.chunks(text)

    def _embed(self, texts: Sequence[str]) -> Floats:
        """A text longer than the model reads is the length-weighted mean of its chunks."""
        chunked = [self.chunks(text) for text in texts]
        chunks = [chunk for pieces in chunked for chunk in pieces]
        vectors = self._model.encode(chunks, normalize_embeddings=True, show_progress_bar=False)
        weights = np.array([[max(len(chunk), 1)] for chunk in chunks], dtype=np.float32)
        starts = np.cumsum([0, *map(len, chunked[:-1])])
        return unit(np.add.reduceat(vectors * weights, starts))
