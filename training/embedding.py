"""Sentence vectors, kept on disk because embedding takes far longer than fitting."""

import asyncio
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.head import EMBEDDER
from emorag.core.models.embedding.embedder import SentenceEmbedder

CACHE = Path(__file__).parent.parent / ".cache" / "rater" / f"{Path(EMBEDDER).name}-8bit.npz"


def embed(texts: Sequence[str]) -> Floats:
    """The vectors that the bot would give the texts, computing only those that the cache lacks."""
    known: dict[str, Floats] = {}
    if CACHE.exists():
        with np.load(CACHE) as stored:
            known = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
    keys = [hashlib.blake2b(text.encode(), digest_size=8).hexdigest() for text in texts]
    missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
    if missing:
        vectors = asyncio.run(SentenceEmbedder(EMBEDDER).embed(list(missing.values())))
        known.update(zip(missing, vectors, strict=True))
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        partial = CACHE.with_suffix(".partial.npz")
        np.savez(partial, keys=list(known), vectors=np.stack(list(known.values())))
        partial.replace(CACHE)
    return np.stack([known[key] for key in keys])
