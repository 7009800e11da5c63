"""Who answers when several characters are present."""

from collections.abc import Sequence
from statistics import fmean

from cachetools import LRUCache

from emorag.core.arrays import Floats
from emorag.core.cast.character import Character
from emorag.core.memory.bank import Bank
from emorag.core.memory.memory import Encoding
from emorag.core.memory.query import Query
from emorag.core.memory.scope import CANON
from emorag.core.models.embedder import Embedder
from emorag.core.text import first_mention

# Whoever spoke last keeps the floor unless another plainly has more to say.
_FLOOR = 0.05
_PROFILE_CHARACTERS = 500


def named_in(text: str, cast: Sequence[Character]) -> list[Character]:
    """In the order of their mention."""
    places = [(first_mention(text, each.profile.names), n) for n, each in enumerate(cast)]
    return [cast[n] for _, n in sorted((at, n) for at, n in places if at is not None)]


class Casting:
    def __init__(self, bank: Bank, embedder: Embedder) -> None:
        self._bank = bank
        self._embedder = embedder
        self._profiles: LRUCache[str, Floats] = LRUCache(1024)

    async def best_fit(
        self, cast: Sequence[Character], heard: Encoding, spoke_last: int | None
    ) -> Character:
        fits = [await self._fit(each, heard) + _FLOOR * (each.key == spoke_last) for each in cast]
        return cast[fits.index(max(fits))]

    async def _fit(self, character: Character, heard: Encoding) -> float:
        """By canon and profile alone: everyone present remembers the scene alike."""
        about = f"{character.name}. {character.profile.description}"[:_PROFILE_CHARACTERS]
        if about not in self._profiles:
            self._profiles[about] = (await self._embedder.embed([about]))[0]
        fit = float(self._profiles[about] @ heard.semantic)
        nearest = await self._bank.recall(character.key, [CANON], Query("", heard), "semantic", 1)
        return fmean([fit, *(1 - found.hit.semantic_distance**2 / 2 for found in nearest)])
