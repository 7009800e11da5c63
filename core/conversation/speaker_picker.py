"""Which of several characters fits a line best."""

from collections.abc import Sequence
from statistics import fmean

from cachetools import LRUCache

from emorag.core.arrays import Floats
from emorag.core.cast.character import Character
from emorag.core.memory.bank import Bank
from emorag.core.memory.memory import Encoding
from emorag.core.memory.query import Query
from emorag.core.memory.scope import CANON
from emorag.core.models.embedding.embedder import Embedder

# Whoever spoke last goes on, unless another character plainly fits better.
_HEAD_START = 0.05
_PROFILE_CHARACTERS = 500


class SpeakerPicker:
    def __init__(self, bank: Bank, embedder: Embedder) -> None:
        self._bank = bank
        self._embedder = embedder
        self._profiles: LRUCache[str, Floats] = LRUCache(1024)

    async def best_first(
        self, cast: Sequence[Character], heard: Encoding, spoke_last: int | None
    ) -> list[Character]:
        fits = [await self._fit(c, heard) + _HEAD_START * (c.key == spoke_last) for c in cast]
        return [cast[n] for n in sorted(range(len(cast)), key=lambda n: -fits[n])]

    async def _fit(self, character: Character, heard: Encoding) -> float:
        """Uses canon and profile alone, because everyone present has the same scene memories."""
        about = f"{character.name}. {character.profile.description}"[:_PROFILE_CHARACTERS]
        if about not in self._profiles:
            self._profiles[about] = (await self._embedder.embed([about]))[0]
        fit = float(self._profiles[about] @ heard.semantic)
        nearest = await self._bank.recall(character.key, [CANON], Query("", heard), "semantic", 1)
        return fmean([fit, *(1 - found.hit.semantic_distance**2 / 2 for found in nearest)])
