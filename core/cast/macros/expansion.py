"""Fills in the macros of the texts that make up one prompt or greeting."""

import zoneinfo
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from emorag.core.cast.character import Profile
from emorag.core.cast.macros.evaluation import FIELDS, Evaluation, Facts
from emorag.core.cast.macros.variables import Variables
from emorag.core.text.html import to_markdown, unfenced


@dataclass(frozen=True)
class Circumstances:
    """What macros know of the scene."""

    persona: str = ""
    """The speaking player's description."""
    zone: str = "UTC"
    last_spoke: float | None = None
    """When that player spoke before now."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """As they were stored."""
    cast: Sequence[str] = ()
    conversation: str = ""
    """It keeps `{{pick}}` the same within one chat."""
    lines: Mapping[str, str] = field(default_factory=dict)
    """The latest ones, as `lastmessage`, `lastusermessage` and `lastcharmessage`."""
    now: float | None = None
    luck: int | None = None
    """With both of these, a text's times, rolls and random choices can be worked out again."""


class Shown(NamedTuple):
    for_people: str
    for_the_model: str
    """The same, with the author's hidden comments."""


class Macros:
    """Each text sees the variables that those before it set. Use it in a thread."""

    def __init__(self, profile: Profile, user: str, scene: Circumstances | None = None) -> None:
        scene = scene or Circumstances()
        zone = zoneinfo.ZoneInfo(scene.zone)
        now = datetime.now(zone) if scene.now is None else datetime.fromtimestamp(scene.now, zone)
        self._facts = Facts(
            profile.called,
            user,
            scene.persona,
            ", ".join(scene.cast) or profile.called,
            ", ".join([user, *(name for name in scene.cast if name != profile.name)]),
            scene.lines,
            {name: getattr(profile, name) for name in FIELDS.values()},
            now,
            None if scene.last_spoke is None else now.timestamp() - scene.last_spoke,
            scene.conversation,
            scene.luck,
        )
        self._variables = Variables(scene.variables)

    @property
    def variables(self) -> dict[str, str]:
        """What to store for the next turn. It holds nobody's name or words."""
        return self._variables.to_store()

    def expand(self, text: str, original: str = "", in_chat: bool = False) -> str:
        """`original` is the default that the text replaces. Only one `in_chat` may quote lines."""
        evaluation = Evaluation(self._facts, self._variables)
        evaluation.original, evaluation.quotes_lines = original, in_chat
        return evaluation.named(evaluation.marked(text))

    def peek(self, text: str, hidden_keys: bool = False) -> str:
        """Changes no variable. `hidden_keys` keeps the text that only lore may match."""
        evaluation = Evaluation(self._facts, self._variables.copy())
        evaluation.hidden_keys = hidden_keys
        return evaluation.named(evaluation.marked(text))

    def scene_note(self, text: str) -> str:
        evaluation = self._ahead_of_the_card(text)
        evaluation.by_a_person = True
        return evaluation.named(evaluation.marked(text))

    def shown(self, text: str) -> Shown:
        """For a card's text that goes to the chat."""
        evaluation = self._ahead_of_the_card(text)
        # Names go in last, so that nobody's is read as HTML.
        marked = unfenced(evaluation.marked(text))
        versions = (to_markdown(marked, with_hidden=hidden) for hidden in (False, True))
        return Shown(*(evaluation.named(version).strip() for version in versions))

    def _ahead_of_the_card(self, text: str) -> Evaluation:
        """Greetings and notes run before the card's fields, yet may read what those will set."""
        evaluation = Evaluation(self._facts, self._variables)
        if "{{" in text:
            evaluation.foreseen = self._variables.copy()
            for written in self._facts.fields.values():
                Evaluation(self._facts, evaluation.foreseen).marked(written)
        return evaluation
