"""The seam to a loaded sentence model, and the one that runs any sentence-transformers model."""

import copy
import threading
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from emorag.core.arrays import Floats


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
