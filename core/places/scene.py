"""Who plays in a place, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from emorag.core.cast.character import Character
from emorag.core.models.chat import ChatModel
from emorag.core.places.place import Place
from emorag.core.places.style import Style
from emorag.core.storage.people.context import Context


class Whisper(NamedTuple):
    person: str
    character: int


@dataclass(frozen=True)
class Scene:
    place: Place
    cast: Sequence[Character]
    strategy: str
    models: Mapping[int, Sequence[ChatModel]]
    """For each character's key, the model to use, then any to fall back on."""
    context: Context
    banter: int
    """How many times in a row the characters may answer each other."""
    own_voices: bool
    """Whether replies are shown under the characters' names, rather than the bot's."""
    buttons: bool
    speaks: bool
    """Whether any replies are to be read aloud."""
    faces: bool
    style: Style
    invites: bool
    """Whether characters may speak here unasked."""
    zone: str
    follows_real_time: bool
    whisper: Whisper | None = None
    """Who alone hear this turn, if it is whispered."""

    @property
    def witnesses(self) -> list[int]:
        return [self.whisper.character] if self.whisper else [each.key for each in self.cast]

    def between(self, person: str, character: Character) -> "Scene":
        """A button, a voice note or a sticker would be posted where everyone can see it."""
        whisper = Whisper(person, character.key)
        return replace(self, whisper=whisper, buttons=False, speaks=False, faces=False)
