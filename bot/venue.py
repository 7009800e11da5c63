"""A place with the choices that apply to it: channel first, then community, then settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from emorag.bot.engine import Engine
from emorag.bot.messages import Speaker
from emorag.core.cast.character import Character
from emorag.core.conversation.stage import Scene
from emorag.core.errors import InputError
from emorag.core.memory.scope import Place
from emorag.core.models.chat import ChatModel
from emorag.core.storage import preferences

CHARACTER, STRATEGY, MODEL, NOTE = "character", "strategy", "model", "note"
# What /channel sets. The first of each is the default.
SWITCHES = {
    "answer": ("addressed", "listening", "everything"),
    "voice": ("auto", "own"),
    "buttons": ("on", "off"),
    "banter": ("2", "0", "1", "3", "4"),
    "adult": ("off", "on"),
}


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

    @property
    def model(self) -> ChatModel:
        """A choice lapses when the owner takes that model off the list."""
        spec, models = self.chosen.get(MODEL), self.engine.models
        return models.named(spec) if spec in self.engine.settings.models else models.main

    def switch(self, name: str) -> str:
        return self.chosen.get(name, SWITCHES[name][0])

    def admits(self, character: Character) -> bool:
        adult = self.place.age_restricted or self.switch("adult") == "on"
        return adult or not character.profile.adult or self.place.platform == "terminal"

    async def named(self, typed: str) -> Character:
        character = await self.engine.cast.named(self.place.community, typed)
        if not self.admits(character):
            raise InputError(
                "That character is marked adult. Use an age-restricted channel, or have an admin "
                "mark this chat with /channel adult on."
            )
        return character

    async def cast(self) -> list[Character]:
        ids = filter(None, self.chosen.get(CHARACTER, "").split(","))
        found = [await self.engine.cast.with_id(self.place.community, each) for each in ids]
        present = [character for character in found if character and self.admits(character)]
        return present or [await self.named(self.engine.settings.character)]

    async def character(self) -> Character:
        return (await self.cast())[0]

    async def scene(self) -> Scene:
        spare = self.engine.settings.fallback_model
        models = [self.model, *([self.engine.models.named(spare)] if spare else [])]
        return Scene(self.place, await self.cast(), self.strategy, models, self.chosen.get(NOTE))

    def speaker(self, character: Character, company: int) -> Speaker | None:
        """Alone, a character speaks as the bot unless an admin gives it its own voice."""
        if company == 1 and self.switch("voice") == "auto":
            return None
        return Speaker(f"{character.owner}|{character.id}|{character.revision}", character.name)

    async def choose(
        self, name: str, value: str | None, community_wide: bool = False, author: str | None = None
    ) -> None:
        place = self.place
        async with self.engine.database.transaction() as tx:
            # A community-wide choice must show where it was made, so the local ones give way.
            for nearer in place.chain if community_wide else ():
                await preferences.put(tx, nearer, name, None)
            target = place.community if community_wide else place.conversation
            await preferences.put(tx, target, name, value, place.community, author)
