"""Makes core/conversation/addressee.npz from addressee.txt: python -m training.addressee"""

import asyncio
from pathlib import Path
from typing import Any

import numpy as np
from babel import Locale
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from emorag.core.cast.address import Clue, Post
from emorag.core.cast.character import Profile
from emorag.core.cast.name_forms import phrase
from emorag.core.conversation.addressee import BUCKETS, DEED, TO_ALL, TO_ONE, buckets
from emorag.core.emotion.head import EMBEDDER
from emorag.core.models.embedding.embedder import SentenceEmbedder
from emorag.core.text.common_words import LANGUAGES

_WEIGHTS = Path(__file__).parents[1] / "core/conversation/addressee.npz"
_NAME = "Bram"
# How much a sentence's meaning counts beside its words, and how closely the examples are fitted.
_MEANING, _FIT = 6.0, 1.0


def joiners() -> list[str]:
    """The words for `and` and `or`, from Unicode's patterns for lists."""
    patterns = (
        Locale(language).list_patterns[style]["end"]
        for language in (*LANGUAGES, "zh", "uk", "tr")
        for style in ("standard", "or")
    )
    return sorted({word for each in patterns for word in phrase(each.format("", ""))})


def examples() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = found.setdefault(line[1:-1], [])
        elif line and not line.startswith("#"):
            section += line.split(" | ")
    return found


def fit(name: str, labelled: list[tuple[Clue, int]]) -> dict[str, Any]:
    clues, labels = zip(*labelled, strict=True)
    vectors = asyncio.run(SentenceEmbedder(EMBEDDER).embed([clue.text for clue in clues]))
    signs = sparse.lil_matrix((len(clues), BUCKETS))
    for row, clue in enumerate(clues):
        signs[row, buckets(clue)] = 1
    inputs = sparse.hstack([sparse.csr_matrix(vectors * _MEANING), signs]).tocsr()
    model = LogisticRegression(C=_FIT, max_iter=1000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    right = cross_val_score(model, inputs, labels, cv=folds).mean()
    print(f"{name}: {len(clues)} examples, {right:.0%} right in cross-validation")
    weights = model.fit(inputs, labels).coef_.T.astype(np.float32)
    return {
        f"{name}_meaning": weights[:-BUCKETS] * _MEANING,
        f"{name}_signs": weights[-BUCKETS:],
        f"{name}_bias": model.intercept_.astype(np.float32),
    }


def main() -> None:
    written, cast = examples(), [Profile(name=_NAME)]
    namings = [
        (naming.clue, label)
        for label, section in enumerate(("about", "to"))
        for text in written[section]
        for naming in Post(text.replace("X", _NAME)).namings(cast, ())
    ]
    sentences = [
        (clue, label)
        for label, section in ((DEED, "deed"), (TO_ONE, "to one"), (TO_ALL, "to all"))
        for text in written[section]
        for _, clue in Post(text).sentences()
    ]
    weights = fit("naming", namings) | fit("sentence", sentences)
    np.savez_compressed(_WEIGHTS, joiners=joiners(), **weights)


if __name__ == "__main__":
    main()
