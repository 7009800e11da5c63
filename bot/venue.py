"""A place with the choices that apply to it: channel first, then community, then settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from emorag.bot.engine import Engine
from emorag.core.cast.character import Character
from emorag.core.memory.scope import Place
from emorag.core.storage import preferences

CHARACTER = "character"
STRATEGY = "strategy"


@dataclass(frozen=True)
class Venue:
    engine: Engine
    place: Place
    chosen: Mapping[str, str]

    @classmethod
    async def at(cls, engine: Engine, place: Place) -> "Venue":
        return cls(engine, place, await preferences.resolve(engine.database, place.chain))

    @property
    def strategy(self) -> str:
        return self.chosen.get(STRATEGY, self.engine.settings.strategy)

    async def character(self) -> Character:
        cast, community = self.engine.cast, self.place.community
        chosen = await cast.with_id(community, self.chosen.get(CHARACTER, ""))
        return chosen or await cast.named(community, self.engine.settings.character)

    async def choose(self, name: str, value: str | None, community_wide: bool = False) -> None:
        async with self.engine.database.transaction() as tx:
            # A community-wide choice must show where it was made, so the local ones give way.
            for place in self.place.chain if community_wide else self.place.chain[:1]:
                await preferences.put(tx, place, name, None)
            target = self.place.community if community_wide else self.place.conversation
            await preferences.put(tx, target, name, value)
