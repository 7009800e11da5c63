"""The settings that apply in one place: the channel's, then the community's, then the defaults."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from emorag.core.cast.character import Character
from emorag.core.cast.outline import Outline
from emorag.core.cast.store import CharacterStore
from emorag.core.defaults import Defaults
from emorag.core.errors import ForbiddenError, InputError
from emorag.core.models.chat import ChatModel, Sampling
from emorag.core.models.pool import ModelPool
from emorag.core.models.sampling import Sampled
from emorag.core.places.place import TERMINAL, Place
from emorag.core.places.scene import Scene
from emorag.core.places.settings import (
    CHARACTER,
    MODEL,
    OWN_MODEL,
    OWN_SAMPLING,
    OWN_VOICE,
    REAL_TIME,
    SETTINGS,
    STRATEGY,
    TABLES,
    ZONE,
    Play,
)
from emorag.core.places.style import Style
from emorag.core.storage.people.context import Context
from emorag.core.text.language import Text


@dataclass(frozen=True)
class PlaceSettings:
    place: Place
    chosen: Mapping[str, str]
    context: Context
    defaults: Defaults
    _characters: CharacterStore
    _models: ModelPool
    has_narrator: bool = False

    async def with_narrator_known(self) -> "PlaceSettings":
        """Profiles are cached, so this seldom reads the database."""
        try:
            cast = await self.cast()
        except InputError:
            return self  # Whatever needs a character will say that none may play here.
        return replace(self, has_narrator=any(each.profile.narrator for each in cast))

    @property
    def play(self) -> Play:
        place = self.place
        if place.story:
            return "story"
        if not self.has_narrator:
            return "companions"
        is_only_chat = place.private or place.conversation == place.community
        own = self.context.chosen(place.conversation, place.parent or place.conversation)
        return "own narrator" if is_only_chat or CHARACTER in own else "inherited narrator"

    @property
    def is_table(self) -> bool:
        """Whether this very place was given over to a story or a narrator.

        A narrator that a channel only inherits does not count, or a whole server would be heard.
        """
        return self.play in TABLES

    @property
    def follows_the_scene(self) -> bool:
        """Whether what people say to each other here is kept too."""
        return not self.place.private and self.switch("answer") != "addressed"

    def why(self, name: str) -> Text | None:
        """Explains a value that nobody chose, and that follows from the kind of play here."""
        if name in self.chosen or self.play not in SETTINGS[name].default_in:
            return None
        if self.play == "story":
            return Text("That is the default in a story.")
        return Text("That is the default where a narrator plays.")

    @property
    def strategy(self) -> str:
        return self.switch(STRATEGY)

    @property
    def model(self) -> ChatModel:
        return self._offered(MODEL) or self._models.main

    def model_of(self, character: Character) -> ChatModel:
        """A character's own model outranks the channel's."""
        return self._offered(OWN_MODEL + character.id) or self.model

    def sampling_of(self, character: Character) -> Sampling:
        return dict(json.loads(self.chosen.get(OWN_SAMPLING + character.id, "{}")))

    def voice_of(self, character: Character) -> str:
        """As the speech server names it. It is empty if the character has none."""
        return self.chosen.get(OWN_VOICE + character.id, self.defaults.speech_voice)

    def _offered(self, name: str) -> ChatModel | None:
        """A choice lapses when the owner takes that model off the list."""
        spec = self.chosen.get(name, "")
        return self._models.named(spec) if spec in self.defaults.offered_models else None

    def _models_for(self, character: Character) -> list[ChatModel]:
        spare, sampling = self.defaults.fallback_model, self.sampling_of(character)
        models = [self.model_of(character), *([self._models.named(spare)] if spare else [])]
        return [Sampled(model, sampling) if sampling else model for model in models]

    @property
    def zone(self) -> str:
        return self.switch(ZONE)

    @property
    def follows_real_time(self) -> bool:
        return self.switch(REAL_TIME) != "off"

    def switch(self, name: str) -> str:
        return self.chosen.get(name, SETTINGS[name].usual(self.defaults, self.play))

    @property
    def invites(self) -> bool:
        """Whether characters may speak here unasked."""
        return any(self.switch(name) == "on" for name in ("speak-first", "join-in"))

    def admits(self, character: Character | Outline) -> bool:
        if not character.profile.adult:
            return True
        local = any(key.startswith(f"{TERMINAL}:") for key in self.place.chain)
        return local or self.place.age_restricted or self.switch("adult") == "on"

    async def named(self, typed: str) -> Character:
        found = await self._with_id(typed)
        character = found or await self._characters.named(self.place.community, typed)
        if not self.admits(character):
            raise ForbiddenError(
                "That character is marked adult. Use an age-restricted channel, or have an admin "
                "mark this chat with /channel adult on."
            )
        return character

    async def _with_id(self, character_id: str) -> Character | None:
        revisions = self.context.revisions_of(character_id)
        return await self._characters.loaded(*revisions[-1]) if revisions else None

    async def cast(self) -> list[Character]:
        ids = filter(None, self.chosen.get(CHARACTER, "").split(","))
        found = [await self._with_id(each) for each in ids]
        present = [character for character in found if character and self.admits(character)]
        return present or [await self.named(self.place.character or self.defaults.character)]

    async def character(self, typed: str = "") -> Character:
        """The named character, or else the first one present."""
        return await self.named(typed) if typed else (await self.cast())[0]

    async def scene(self) -> Scene:
        cast = await self.cast()
        if absence := next(filter(None, (each.absence for each in cast)), None):
            raise ForbiddenError(absence)
        return Scene(
            self.place,
            cast,
            self.strategy,
            {character.key: self._models_for(character) for character in cast},
            context=self.context,
            banter=int(self.switch("banter")),
            own_voices=len(cast) > 1 or self.switch("voice") == "own",
            buttons=self.switch("buttons") == "on",
            speaks=self.switch("speech") != "never",
            faces=self.switch("faces") == "on",
            style=Style(*map(self.switch, ("length", "style", "person"))),
            invites=self.invites,
            zone=self.zone,
            follows_real_time=self.follows_real_time,
        )
