"""The Emotional RAG paper's five ways to rank memories, as pure functions over distances.

`s` is the Euclidean distance of unit semantic vectors and `e` the cosine distance of emotion
vectors. An infinite distance hides a memory. Ties go to the memory that comes first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from emorag.core.arrays import Floats, Indices
from emorag.core.errors import InputError
from emorag.core.text.language import Text

_LARGEST = np.finfo(np.float32).max
_GROUP = 8


def smallest(values: Floats, k: int) -> Indices:
    """The positions of the k smallest finite values, in order, without sorting the rest."""
    limit = _LARGEST
    if k < len(values):
        sample = values
        if len(values) >= _GROUP * _GROUP * k > 0:
            # The kth smallest of the groups' least values lets through few more than k.
            sample = np.fmin.reduce(values[len(values) % _GROUP :].reshape(_GROUP, -1))
        limit = min(limit, np.partition(sample, k - 1)[k - 1])
    candidates = (values <= limit).nonzero()[0]
    return candidates[values[candidates].argsort(kind="stable")[:k]]


def _in_sequence(first: Floats, second: Floats, k: int) -> Indices:
    pool = smallest(first, 2 * k)
    return pool[smallest(second[pool], k)]


PUBLISHED: dict[str, Callable[[Floats, Floats, int], Indices]] = {
    "semantic": lambda s, e, k: smallest(s, k),
    "c-a": lambda s, e, k: smallest(s + e, k),
    "c-m": lambda s, e, k: smallest(s * e, k),
    "s-c": lambda s, e, k: _in_sequence(s, e, k),
    "s-s": lambda s, e, k: _in_sequence(e, s, k),
}
FIRST_CUT: dict[str, tuple[Callable[[Floats, Floats], Floats], int]] = {
    "semantic": (lambda s, e: s, 1),
    "c-a": (lambda s, e: s + e, 1),
    "c-m": (lambda s, e: s * e, 1),
    "s-c": (lambda s, e: s, 2),
    "s-s": (lambda s, e: e, 2),
}
"""The cost that each sorts by first, which never falls as `s` grows, and how many k it keeps."""


@dataclass(frozen=True)
class Strategy:
    name: str
    alias: str
    title: Text
    trade_off: Text


STRATEGIES = (
    Strategy(
        "adaptive",
        "auto",
        Text("Adaptive"),
        Text("facts for a flat message, feelings for a charged one"),
    ),
    Strategy(
        "semantic",
        "meaning",
        Text("Meaning only"),
        Text("meaning alone: good for facts, blind to mood"),
    ),
    Strategy(
        "c-a",
        "sum",
        Text("Mostly meaning"),
        Text("meaning plus feeling: a little more mood, but loses some facts"),
    ),
    Strategy(
        "c-m",
        "product",
        Text("Mostly feeling"),
        Text("meaning times feeling: feeling rules, and most facts are lost"),
    ),
    Strategy(
        "s-c",
        "meaning-first",
        Text("Meaning first"),
        Text("on topic, then by feeling: loses some facts"),
    ),
    Strategy(
        "s-s",
        "feeling-first",
        Text("Feeling first"),
        Text("same feeling, then by topic: loses most facts"),
    ),
)
TITLES = {each.name: each.title for each in STRATEGIES}
DEFAULT_STRATEGY = "adaptive"


def strategy_named(typed: str) -> str:
    wanted = typed.strip().lower().replace("_", "-")
    for strategy in STRATEGIES:
        if wanted in (strategy.name, strategy.alias):
            return strategy.name
    names = [strategy.name for strategy in STRATEGIES]
    raise InputError(
        "There is no strategy called {typed!r}. Choose from: {names:list}.",
        typed=typed[:40],
        names=names,
    )
