"""Makes core/conversation/addressee.npz: python -m training.addressee

It learns from the phrases in addressee.txt, and from the whole posts in addressee_posts.txt.
"""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from babel import Locale
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from emorag.core.cast.address import Clue, Post, Voice
from emorag.core.cast.character import Profile
from emorag.core.cast.name_forms import phrase
from emorag.core.conversation.addressee import BUCKETS, DEED, TO_ALL, TO_ONE, buckets, in_doubt
from emorag.core.emotion.head import EMBEDDER
from emorag.core.models.embedding.embedder import SentenceEmbedder
from emorag.core.text.common_words import LANGUAGES

_HERE = Path(__file__).parent
_WEIGHTS = _HERE.parent / "core/conversation/addressee.npz"
_NAME = "Bram"
_ABOUT, _TO = range(2)
# How much a sentence's meaning counts beside its words, and how closely the examples are fitted.
_MEANING, _FIT = 6.0, 1.0
_ROUNDS = 3


class Example(NamedTuple):
    """A post's label does not say which of its clues bears it out, so the likeliest is taken."""

    clues: Sequence[Clue]
    labels: Sequence[int]
    """One of the clues has one of these."""


def joiners() -> list[str]:
    """The words for `and` and `or`, from Unicode's patterns for lists."""
    patterns = (
        Locale(language).list_patterns[style]["end"]
        for language in (*LANGUAGES, "zh", "uk", "tr")
        for style in ("standard", "or")
    )
    return sorted({word for each in patterns for word in phrase(each.format("", ""))})


def _lines(name: str) -> list[str]:
    lines = (_HERE / name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def phrases() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in _lines("addressee.txt"):
        if line.startswith("["):
            section = found.setdefault(line[1:-1], [])
        else:
            section += line.split(" | ")
    return found


def posts() -> Iterator[tuple[list[Profile], str, Post]]:
    """Each with its cast and its label."""
    for line in _lines("addressee_posts.txt"):
        label, _, text = line.partition(" ")
        if label == "=":
            cast = [Profile(name=name) for name in text.split("; ")]
        else:
            yield cast, label, Post(text)


def namings() -> Iterator[Example]:
    written, words = phrases(), joiners()
    for label, section in ((_ABOUT, "about"), (_TO, "to")):
        for text in written[section]:
            for naming in Post(text.replace("X", _NAME)).namings([Profile(name=_NAME)], ()):
                yield Example([naming.clue], [label])
    for cast, called, post in posts():
        found = post.namings(cast, words)
        doubts = in_doubt(found)
        for who in range(len(cast)):
            clues = [each.clue for each in doubts if each.who[0] == who]
            if str(who + 1) not in called:
                yield from (Example([clue], [_ABOUT]) for clue in clues)
            elif clues and not any(each.is_certain and who in each.who for each in found):
                yield Example(clues, [_TO])


def sentences() -> Iterator[Example]:
    written = phrases()
    for label, section in ((DEED, "deed"), (TO_ONE, "to one"), (TO_ALL, "to all")):
        for text in written[section]:
            yield from (Example([clue], [label]) for _, clue in Post(text).sentences())
    for _, called, post in posts():
        found = list(post.sentences())
        spoken = [clue for voice, clue in found if voice is not Voice.NARRATION]
        if called == "*" and spoken:
            yield Example(spoken, [TO_ALL])
        elif called == "0":
            for voice, clue in found:
                yield Example([clue], [DEED] if voice is Voice.NARRATION else [DEED, TO_ONE])


def fit(name: str, examples: Sequence[Example]) -> dict[str, Any]:
    clues = [clue for each in examples for clue in each.clues]
    vectors = asyncio.run(SentenceEmbedder(EMBEDDER).embed([clue.text for clue in clues]))
    signs = sparse.lil_matrix((len(clues), BUCKETS))
    for row, clue in enumerate(clues):
        signs[row, buckets(clue)] = 1
    inputs = sparse.hstack([sparse.csr_matrix(vectors * _MEANING), signs]).tocsr()
    starts = np.cumsum([0, *(len(each.clues) for each in examples)])
    choices = [
        [(start + n, label) for n in range(len(each.clues)) for label in each.labels]
        for start, each in zip(starts, examples, strict=False)
    ]
    chosen = [each[0] for each in choices if len(each) == 1]
    model = LogisticRegression(C=_FIT, max_iter=1000)
    for _ in range(_ROUNDS):
        rows, labels = zip(*chosen, strict=True)
        chances = model.fit(inputs[list(rows)], labels).predict_proba(inputs)
        chosen = [max(each, key=chances.__getitem__) for each in choices]
    weights = model.coef_.T.astype(np.float32)
    return {
        f"{name}_meaning": weights[:-BUCKETS] * _MEANING,
        f"{name}_signs": weights[-BUCKETS:],
        f"{name}_bias": model.intercept_.astype(np.float32),
    }


def main() -> None:
    weights = fit("naming", list(namings())) | fit("sentence", list(sentences()))
    np.savez_compressed(_WEIGHTS, joiners=joiners(), **weights)


if __name__ == "__main__":
    main()
