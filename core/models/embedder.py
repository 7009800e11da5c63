"""Semantic vectors from sentence-transformers models."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from semantic_text_splitter import TextSplitter

from emorag.core.arrays import Floats, unit
from emorag.core.models.batching import Batcher
from emorag.core.models.hub import load_pretrained
from emorag.core.models.sentence_model import SentenceModel, TorchModel

# Room for the tokens that a model adds around the text.
_SPECIAL_TOKENS = 4
# A live turn waits for at most one such batch of each import.
_BATCH = 16
# Recall and emotion are measured to hold in 8 bits for these. Any other runs as published.
_QUANTISED = {"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}


class Embedder(Protocol):
    name: str

    async def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector per text, however long. There must be at least one text."""


class SentenceEmbedder:
    """Loads on first use. One thread does all the work, which keeps it off the event loop."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._batcher = Batcher(self._embed, _BATCH, "embedder")

    async def embed(self, texts: Sequence[str]) -> Floats:
        return await self._batcher.run(texts)

    @cached_property
    def _model(self) -> SentenceModel:
        if self.name not in _QUANTISED:
            return load_pretrained(TorchModel, self.name, "EMORAG_EMBEDDER")
        from emorag.core.models.quantised import QuantisedModel

        return load_pretrained(QuantisedModel, self.name, "EMORAG_EMBEDDER")

    @cached_property
    def _splitter(self) -> TextSplitter:
        capacity = self._model.max_tokens - _SPECIAL_TOKENS
        return TextSplitter.from_callback(self._model.count_tokens, capacity)

    def chunks(self, text: str) -> list[str]:
        if self._model.count_tokens(text) + 2 <= self._model.max_tokens:
            return [text]
        # Nothing is left of a text that is all white space.
        return self._splitter.chunks(text) or [""]

    def _embed(self, texts: Sequence[str]) -> Floats:
        """A text longer than the model reads is the length-weighted mean of its chunks."""
        chunked = [self.chunks(text) for text in texts]
        chunks = [chunk for pieces in chunked for chunk in pieces]
        weights = np.array([[max(len(chunk), 1)] for chunk in chunks], dtype=np.float32)
        starts = np.cumsum([0, *map(len, chunked[:-1])])
        return unit(np.add.reduceat(self._model.encode(chunks) * weights, starts))
