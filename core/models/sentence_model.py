"""The seam to a loaded sentence model, and the one that runs any sentence-transformers model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from emorag.core.arrays import Floats


class SentenceModel(Protocol):
    max_tokens: int
    """Counting those that the model adds around the text."""

    def count_tokens(self, text: str) -> int:
        """Of the text alone."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, of as much of each text as the model reads."""


class TorchModel:
    def __init__(self, name: str, local_files_only: bool = False) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(name, local_files_only=local_files_only)
        self.max_tokens: int = self._model.max_seq_length

    def count_tokens(self, text: str) -> int:
        return len(self._model.tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = self._model.encode(
            list(texts), normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, dtype=np.float32)
