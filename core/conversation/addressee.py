"""Whom a post is said to, and whom it only speaks of.

Two linear models weigh what its marks leave open. `training/addressee.py` makes their weights.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import numpy as np
from cachetools import TTLCache

from emorag.core.arrays import Floats
from emorag.core.cast.address import Clue, Naming, Post, Voice
from emorag.core.cast.character import Profile
from emorag.core.models.embedding.embedder import Embedder
from emorag.core.text.common_words import code

BUCKETS = 2**14
DEED, TO_ONE, TO_ALL = range(3)
EVERYONE = re.compile(r"(?<!\w)@(?:everyone|here)\b")
# In log-odds. To leave a player unanswered is worse than to answer unasked.
_CALLED = -0.4
# The examples are hard ones, so commas count for more in play than they do there.
_SET_OFF = 1.5
# Several answers cost more than one, so a line to everyone must lead by this much.
_TO_ALL, _TO_ALL_IN_AN_ACTION = 0.7, 1.5
# These bound the embedder's work for one post.
_MOST_NAMINGS, _SENTENCES_AT_EACH_END = 8, 3

_T = TypeVar("_T")


@dataclass(frozen=True)
class Named:
    """Places in the cast, in the post's order."""

    called: Sequence[int]
    spoken_of: Sequence[int]
    by_gesture: bool
    """They are called by an action, as in `*turns to Anne*`, in a post that addresses nobody."""


@dataclass(frozen=True)
class Manner:
    is_to_everyone: bool
    is_action: bool
    """Nothing in it is spoken."""


def buckets(clue: Clue) -> list[int]:
    return sorted({code(sign) % BUCKETS for sign in clue.signs})


def in_doubt(namings: Sequence[Naming]) -> list[Naming]:
    """Those that the marks leave open. Beside an address, a look at someone else is only a look."""
    is_plain = any(each.is_certain for each in namings)
    doubts = [
        each
        for each in namings
        if not (each.is_certain or each.is_object or (is_plain and each.voice is Voice.NARRATION))
    ]
    return _at_both_ends(doubts, _MOST_NAMINGS // 2)


@cache
def _weights() -> dict[str, Any]:
    with files(__package__).joinpath("addressee.npz").open("rb") as file, np.load(file) as stored:
        return {**stored, "joiners": frozenset(stored["joiners"].tolist())}


class AddresseeReader:
    def __init__(self, embedder: Embedder) -> None:
        """The weights only make sense on the vectors of the local rater's embedder."""
        self._embedder = embedder
        # A post is read when it arrives, and again when it is answered.
        self._vectors: TTLCache[str, Floats] = TTLCache(256, 60)

    async def named(self, post: Post, cast: Sequence[Profile]) -> Named:
        namings = post.namings(cast, _weights()["joiners"])
        doubts = in_doubt(namings)
        scores = await self._scores("naming", [each.clue for each in doubts])
        odds = {
            id(each): float(score[0]) + _SET_OFF * each.is_set_off
            for each, score in zip(doubts, scores, strict=True)
        }
        called = [e for e in namings if e.is_certain or odds.get(id(e), -np.inf) >= _CALLED]
        if any(not each.is_inside_a_clause for each in called):
            called = [each for each in called if each.is_certain or not each.is_inside_a_clause]
        addressed = [who for e in called if e.voice is not Voice.NARRATION for who in e.who]
        turned_to = [who for each in called for who in each.who]
        meant = list(dict.fromkeys(addressed or turned_to))
        sure = (who for each in namings if not each.is_guess for who in each.who)
        others = dict.fromkeys(who for who in sure if who not in meant)
        return Named(meant, list(others), by_gesture=bool(meant) and not addressed)

    async def manner(self, post: Post) -> Manner:
        sentences = list(post.sentences())
        if all(voice is Voice.NARRATION for voice, _ in sentences):
            return Manner(is_to_everyone=False, is_action=bool(sentences))
        voices, clues = zip(*_at_both_ends(sentences, _SENTENCES_AT_EACH_END), strict=True)
        scores = np.array(await self._scores("sentence", clues))
        lead = scores[:, TO_ALL] - scores[:, [DEED, TO_ONE]].max(axis=1)
        needed = [_TO_ALL_IN_AN_ACTION if voice is Voice.NARRATION else _TO_ALL for voice in voices]
        is_to_everyone = bool((lead > needed).any())
        are_deeds = bool((scores.argmax(axis=1) == DEED).all())
        return Manner(is_to_everyone, is_action=are_deeds and not post.has_speech)

    async def _scores(self, model: str, clues: Sequence[Clue]) -> list[Floats]:
        vectors = {clue.text: self._vectors.get(clue.text) for clue in clues}
        if new := [text for text, vector in vectors.items() if vector is None]:
            found = dict(zip(new, await self._embedder.embed(new), strict=True))
            self._vectors.update(found)
            vectors.update(found)
        meaning, signs, bias = (
            _weights()[f"{model}_{part}"] for part in ("meaning", "signs", "bias")
        )
        return [vectors[c.text] @ meaning + signs[buckets(c)].sum(axis=0) + bias for c in clues]


def _at_both_ends(items: list[_T], most: int) -> list[_T]:
    """A long post is addressed at its start or at its end."""
    return items[:most] + items[most:][-most:]
