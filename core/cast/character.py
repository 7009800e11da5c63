"""Who a character is."""

from dataclasses import dataclass
from typing import Any

import regex
from pydantic import BaseModel, ConfigDict, Field

from emorag.core.errors import InputError
from emorag.core.text.language import Text
from emorag.core.text.words import fold

EVERYWHERE = ""
"""The owner of a character that every community can use."""
OPEN, CLOSED, ENDED = "open", "closed", "ended"
"""The states of a loan. It ends when the community deletes the character."""
ID_LENGTH = 48
ID_STEM = ID_LENGTH - len("-999")
"""It leaves room for the number that tells namesakes apart."""
ARTICLES = regex.compile("the|an?|el|l[aeo]s?|il|der|die|das|your|my|our")
TITLES = regex.compile(
    "dr|doctor|mrs?|ms|mx|miss|mister|madame?|sir|dame|lord|lady|king|queen|prince|princess"
    "|emperor|empress|count|countess|duke|duchess|baron|baroness|prof|professor|capt|captain"
    "|general|commander|sergeant|sgt|lieutenant|lt|officer|detective|inspector|agent|nurse"
    "|saint|st|father|mother|brother|sister|aunt|uncle|master|mistress|old|young|little|big"
    "|man|woman|herr|frau|senor|senora|don|dona|monsieur|of|and|de|van|von"
)


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=200)
    aliases: tuple[str, ...] = ()
    language: str = ""
    notes: str = ""
    """For people. Never sent to a model."""
    tags: tuple[str, ...] = ()
    """Those of a typed profile. A card's own are in `card`, and so are edited ones."""
    description: str = ""
    personality: str = ""
    scenario: str = ""
    greeting: str = ""
    examples: str = ""
    nickname: str = ""
    alternate_greetings: tuple[str, ...] = ()
    system_prompt: str = ""
    post_history: str = ""
    adult: bool = False
    narrator: bool = False
    """Whether it tells the story and plays its minor figures, instead of being someone in it."""
    open: bool = False
    """Whether its author lets everyone read what they wrote for the model."""
    lorebook: dict[str, Any] | None = None
    """In the card specification's shape, unknown fields included."""
    card: dict[str, Any] = Field(default_factory=dict)
    """The rest of the card that this came from, so that it can be written back whole."""

    @property
    def names(self) -> tuple[str, ...]:
        # Whoever lists aliases has chosen them, so nothing is guessed beside those.
        others = self.aliases if any(self.aliases) else (_short_name(self.name),)
        return tuple(dict.fromkeys(filter(None, (self.name, self.nickname, *others))))

    @property
    def called(self) -> str:
        """What `{{char}}` stands for."""
        return self.nickname or self.name

    @property
    def greetings(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.greeting, *self.alternate_greetings)))

    @property
    def lore_entries(self) -> int:
        entries = (self.lorebook or {}).get("entries")
        return len(entries) if isinstance(entries, list) else 0


def name_words(name: str) -> list[str]:
    """Leaves out a remark after the name, as in `Ivy Lane (beekeeper)`."""
    head = regex.split(r"[,|(（\[【/]| [-–—] ", name)[0]
    return regex.findall(r"\w[\w'’-]*", head.replace("·", " ").replace("・", " "))


def _short_name(name: str) -> str:
    """`Flux` of `Flux the Cat`, `Watson` of `Dr. Watson`, `Dark Lord` of `The Dark Lord`."""
    words = name_words(name)
    proper = [w for w in words if not (TITLES.fullmatch(fold(w)) or ARTICLES.fullmatch(fold(w)))]
    if not proper:
        return ""
    if ARTICLES.fullmatch(fold(words[0])):
        return " ".join(words[1:])
    # Initials, numbers and possessives would answer to ordinary talk.
    usable = regex.fullmatch(r"\p{L}[\w'’-]{2,}(?<!['’]s)|\p{Lo}{2}", proper[0])
    return proper[0] if usable else ""


@dataclass(frozen=True)
class Character:
    key: int
    id: str
    owner: str
    revision: int
    profile: Profile
    shared_canon: bool = True
    """Whether other communities recall the same canon."""
    trimmed: bool = False
    """Whether the stored profile is over the limits, so that `profile` is only what fits."""
    loan: str = ""
    """Its state, if this is a community's character in a member's private chats."""

    @property
    def is_borrowed(self) -> bool:
        return self.loan in (OPEN, CLOSED)

    @property
    def absence(self) -> Text | None:
        """Why it cannot be played, if its community has taken it back."""
        if self.loan == CLOSED:
            return Text(
                "{character} is no longer open for your private chats. Your history is kept, and "
                "goes on if their community opens them to you again. Until then, choose another "
                "character.",
                character=self.name,
            )
        if self.loan == ENDED:
            return Text(
                "{character} has been deleted from their community. Your history is kept, but "
                "their profile and past are gone. To play on, describe them yourself with "
                "`/edit {id} description` or in the web app, or choose another character.",
                character=self.name,
                id=self.id,
            )
        return None

    @property
    def name(self) -> str:
        return self.profile.name


def id_from_name(name: str) -> str:
    return regex.sub(r"[^\w]+", "-", fold(name))[:ID_LENGTH].strip("-") or "character"


def checked_id(typed: str) -> str:
    wanted = fold(typed.strip())
    if not regex.fullmatch(rf"\w[\w.-]{{0,{ID_LENGTH - 1}}}", wanted):
        raise InputError(
            "{typed!r} cannot be an id. Use up to {most} letters, digits, - and _.",
            typed=typed[:60],
            most=ID_LENGTH,
        )
    return wanted
