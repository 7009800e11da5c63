"""The seam to a loaded sentence model, and the one that runs any sentence-transformers model."""

import copy
import threading
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from semantic_text_splitter import TextSplitter

from emorag.core.arrays import Floats
from emorag.core.models.embedding.batching import Chunk
from emorag.core.text.words import tamed

# Room for the tokens that a model adds around the text.
_SPECIAL_TOKENS = 4
_FRAME_TOKENS = 2
# Cutting a word in two can add a few tokens.
_CUT_TOKENS = 16


class SentenceModel(Protocol):
    """Any thread may call it."""

    max_tokens: int
    """Counting those that the model adds around the text."""

    def count_tokens(self, text: str) -> int:
        """Of the text alone."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, of as much of each text as the model reads."""


class TorchModel:
    def __init__(self, name: str, revision: str, local_files_only: bool = False) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(
            name, revision=revision, local_files_only=local_files_only
        )
        self.max_tokens: int = self._model.max_seq_length
        # A tokeniser is set up anew by each call, so threads take turns at one.
        self._counter = copy.deepcopy(self._model.tokenizer)
        self._counting, self._encoding = threading.Lock(), threading.Lock()

    def count_tokens(self, text: str) -> int:
        with self._counting:
            return len(self._counter(text, add_special_tokens=False, verbose=False).input_ids)

    def encode(self, texts: Sequence[str]) -> Floats:
        with self._encoding:
            vectors = self._model.encode(
                list(texts), normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, dtype=np.float32)


class Chunker:
    def __init__(self, model: SentenceModel) -> None:
        self._model = model
        self._splitter = TextSplitter.from_callback(self._count, model.max_tokens - _SPECIAL_TOKENS)

    def fits(self, text: str) -> bool:
        return self._count(text) + _FRAME_TOKENS <= self._model.max_tokens

    def chunks(self, text: str) -> list[Chunk]:
        text = tamed(text)
        # Nothing is left of a text that is all white space.
        pieces = [text] if self.fits(text) else self._splitter.chunks(text) or [""]
        return [Chunk(piece, self._count(piece) + _FRAME_TOKENS) for piece in pieces]

    def _count(self, text: str) -> int:
        """Exact only for a text that fits.

        The splitter asks about the whole rest of the text for each chunk, and counting all of
        that would make its time quadratic.
        """
        length = 2 * self._model.max_tokens
        while 2 * length < len(text):
            tokens = self._model.count_tokens(text[:length])
            if tokens > self._model.max_tokens + _CUT_TOKENS:
                return tokens
            length *= 2
        return self._model.count_tokens(text)
