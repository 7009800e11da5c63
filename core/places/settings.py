"""All that an admin can set for a place. Commands, the settings page and the audit read this."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from emorag.core.defaults import Defaults
from emorag.core.memory.ranking.strategies import STRATEGIES, TITLES
from emorag.core.models.pool import label
from emorag.core.models.sampling import sampling_in_words
from emorag.core.places import setting_values as read
from emorag.core.places.budget import COMMUNITY_BUDGET, PERSON_BUDGET
from emorag.core.places.setting_values import DEFAULT, OFF, ON
from emorag.core.places.style import AUTO, FORMS, LENGTHS, PERSONS
from emorag.core.storage.people import preferences
from emorag.core.text.clock import zone_named
from emorag.core.text.language import Text
from emorag.core.text.words import one_of

if TYPE_CHECKING:
    from emorag.core.places.place_settings import PlaceSettings

STRATEGY, MODEL = "strategy", "model"
CHARACTER, NOTE = preferences.CHARACTER, preferences.NOTE
ZONE, REAL_TIME = preferences.ZONE, preferences.REAL_TIME
OWN_MODEL, OWN_SAMPLING, OWN_VOICE = "model of ", "sampling of ", "voice of "
BUDGETS = {"person": PERSON_BUDGET, "community": COMMUNITY_BUDGET}

Play: TypeAlias = Literal["story", "own narrator", "inherited narrator", "companions"]
"""What kind of play a place has. Some defaults depend on it."""
TABLES: tuple[Play, ...] = ("story", "own narrator")


@dataclass(frozen=True)
class Setting:
    name: str
    """As it is stored. If it reaches a character, that character's id follows."""
    label: Text
    help: Text | None = None
    values: Sequence[str] = ()
    default: str | Callable[[Defaults], str] = ""
    """Without one, it is the first of the values."""
    default_in: Mapping[Play, str] = field(default_factory=dict)
    """The kinds of play that have another default."""
    is_open: bool = False
    """Whether the values are only examples."""
    read: Callable[[str], str | None] | None = None
    """Gives the value to store, or None to inherit."""
    find: Callable[[str, "PlaceSettings"], Awaitable[str | None]] | None = None
    """A reader that looks the value up."""
    shown: Callable[[str], str] = str
    """Turns a stored value back into what a person would type."""
    reach: Literal["channel", "community", "character"] = "channel"
    """The least that it is set for. A character's holds in the whole community."""
    group: Literal["scene", "replies", "listening", "unasked", "memory", ""] = ""
    """Where the settings page shows it."""
    command: str = "channel"
    hint: Text | None = None
    """What the page adds to the help."""
    value_labels: Mapping[str, Text] = field(default_factory=dict)
    notice: Text | None = None
    """What an admin should know after leaving the default."""
    needs_others: bool = False
    """Whether it means nothing in a private chat."""

    def usual(self, defaults: Defaults, play: Play = "companions") -> str:
        default = self.default(defaults) if callable(self.default) else self.default
        return self.default_in.get(play) or default or next(iter(self.values), "")

    def checked(self, typed: str) -> str | None:
        if self.command == "channel":
            typed = " ".join(typed.lower().split())
        return self.read(typed) if self.read else one_of(typed, self.values)

    def notice_for(self, value: str | None, defaults: Defaults) -> str:
        return str(self.notice) if self.notice and value not in (None, self.usual(defaults)) else ""

    def label_for(self, character: str) -> Text:
        return Text(self.label.template, character=character)


def offered_models(defaults: Defaults) -> dict[str, str]:
    """The models that admins may switch to, by the names that they see."""
    return {label(spec): spec for spec in defaults.offered_models}


async def _cast(typed: str, here: "PlaceSettings") -> str:
    return read.cast([await here.named(each) for each in dict.fromkeys(typed.split(","))])


async def _model(typed: str, here: "PlaceSettings") -> str | None:
    offered = offered_models(here.defaults)
    return offered.get(one_of(typed, (DEFAULT, *offered)))


_TABLE = (
    Setting(
        CHARACTER,
        Text("Characters"),
        Text("Tick none to inherit."),
        default=lambda usual: usual.character,
        find=_cast,
        group="scene",
        command="character",
    ),
    Setting(
        NOTE,
        Text("Scene note"),
        Text("The setting or situation that every reply here follows."),
        read=str,
        group="scene",
        command="scene",
    ),
    Setting(
        "answer",
        Text("Answer"),
        Text("What they answer."),
        ("addressed", "listening", "everything"),
        default_in=dict.fromkeys(TABLES, "listening"),
        group="listening",
        hint=Text(
            "Hearing all lets them follow talk that is not meant for them. It is the default in a "
            "channel with a story or its own narrator."
        ),
        value_labels={
            "addressed": Text("when addressed"),
            "listening": Text("when addressed, hearing all"),
            "everything": Text("every message"),
        },
        notice=Text("Tell your players: all that is said there is now remembered."),
    ),
    Setting(
        "follow-up",
        Text("Follow-up"),
        Text("Just after a reply, that player needs no name."),
        (ON, OFF),
        group="listening",
    ),
    Setting(
        "length", Text("Length"), Text("How long replies are."), (AUTO, *LENGTHS), group="replies"
    ),
    Setting(
        "style",
        Text("Style"),
        Text("How replies are written."),
        (AUTO, *FORMS),
        group="replies",
        hint=Text("Chat is speech alone, and prose reads like a novel."),
    ),
    Setting(
        "person",
        Text("Narration"),
        Text("Whether they narrate as I, or as he or she."),
        (AUTO, *PERSONS),
        group="replies",
        value_labels={"first": Text("first person"), "third": Text("third person")},
    ),
    Setting(
        "voice",
        Text("Name and picture"),
        Text("A lone character posts under its own name."),
        (AUTO, "own"),
        group="replies",
        value_labels={"own": Text("own name")},
    ),
    Setting(
        "buttons", Text("Buttons"), Text("Buttons under each reply."), (ON, OFF), group="replies"
    ),
    Setting(
        "speech",
        Text("Speech"),
        Text("When replies also come as voice notes."),
        ("never", "answer", "always"),
        group="replies",
        hint=Text("It needs the owner's speech model, and a voice on the Models tab."),
        value_labels={"answer": Text("in answer to a voice note")},
        notice=Text(
            "It needs the owner's `EMORAG_SPEECH_MODEL`, and a voice for the character, which "
            "/model sets."
        ),
    ),
    Setting(
        "faces",
        Text("Faces"),
        Text("A character that has faces shows them."),
        (ON, OFF),
        group="replies",
    ),
    Setting(
        "banter",
        Text("Banter"),
        Text("How often they may answer each other."),
        ("0", "1", "2", "3", "4"),
        default="2",
        group="replies",
    ),
    Setting(
        "adult",
        Text("Adult characters"),
        Text("Lets in characters marked adult."),
        (OFF, ON),
        group="scene",
    ),
    Setting(
        "dice",
        Text("Dice bots"),
        Text("The dice bots that are heard while listening."),
        (OFF,),
        is_open=True,
        read=read.bots,
        group="listening",
        hint=Text("Give their ids, or off."),
        notice=Text("They are heard where `answer` is listening or everything."),
    ),
    Setting(
        "speak-first",
        Text("Speak first"),
        Text("A character breaks a long silence."),
        (OFF, ON),
        group="unasked",
        notice=Text(
            "It waits for the `silence`, and keeps the `quiet` hours in the zone that /time shows."
        ),
    ),
    Setting(
        "silence",
        Text("Silence"),
        Text("How long that silence is."),
        ("12h", "3h", "2d"),
        is_open=True,
        read=read.silence,
        group="unasked",
        hint=Text("Give 1h to 30d."),
    ),
    Setting(
        "join-in",
        Text("Join in"),
        Text("A character joins talk that touches a strong memory."),
        (OFF, ON),
        group="unasked",
        notice=Text(
            "Tell your players: all that is said there is now read, and a line that a "
            "character answers is remembered."
        ),
        needs_others=True,
    ),
    Setting(
        "quiet",
        Text("Quiet hours"),
        Text("The hours with no unasked messages."),
        ("22-8", OFF),
        is_open=True,
        read=read.quiet_hours,
        group="unasked",
        hint=Text("Give them as 22-8, or off."),
    ),
    Setting(
        "unasked",
        Text("Daily limit"),
        Text("The most unasked messages a day."),
        ("1", "2", "3", "5", "10"),
        default="2",
        group="unasked",
    ),
    Setting(
        REAL_TIME,
        Text("Real time"),
        Text("Whether characters know the date, and how long you were away."),
        (ON, OFF),
        default_in=dict.fromkeys((*TABLES, "inherited narrator"), OFF),
        group="scene",
        command="time",
        hint=Text("It is off by default in a story, and where a narrator plays."),
    ),
    Setting(
        ZONE,
        Text("Time zone"),
        Text("Such as Europe/Paris."),
        default="UTC",
        is_open=True,
        find=lambda typed, _: zone_named(typed),
        reach="community",
        group="scene",
        command="time",
    ),
    Setting(
        STRATEGY,
        Text("Strategy"),
        Text("How memories are ranked. The Strategies screen compares them."),
        [each.name for each in STRATEGIES],
        default=lambda usual: usual.strategy,
        read=read.strategy,
        group="memory",
        command="strategy",
        value_labels=TITLES,
    ),
    Setting(
        MODEL,
        Text("Model"),
        Text("One of those that the owner offers."),
        default=lambda usual: label(usual.model),
        find=_model,
        shown=label,
        group="memory",
        command="model",
    ),
    Setting(
        OWN_MODEL,
        Text("Model of {character}"),
        find=_model,
        shown=label,
        reach="character",
        command="model",
    ),
    Setting(
        OWN_SAMPLING,
        Text("Sampling of {character}"),
        read=read.sampling,
        shown=lambda stored: sampling_in_words(json.loads(stored)),
        reach="character",
        command="model",
    ),
    Setting(
        OWN_VOICE, Text("Voice of {character}"), read=read.voice, reach="character", command="model"
    ),
    Setting(
        PERSON_BUDGET, Text("Person budget"), read=read.budget, reach="community", command="budget"
    ),
    Setting(
        COMMUNITY_BUDGET,
        Text("Community budget"),
        read=read.budget,
        reach="community",
        command="budget",
    ),
)
SETTINGS = {each.name: each for each in _TABLE}
SWITCHES = {each.name: each for each in _TABLE if each.command == "channel"}


def setting_named(name: str) -> Setting:
    """A character's id has no spaces."""
    return SETTINGS.get(name) or SETTINGS[name[: name.rfind(" ") + 1]]
