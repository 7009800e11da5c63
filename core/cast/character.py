"""Who a character is."""

from dataclasses import dataclass

import regex
from pydantic import BaseModel, ConfigDict, Field

from emorag.core.errors import InputError
from emorag.core.text import fold

EVERYWHERE = ""
"""The owner of a character that every community can use."""
ID_LENGTH = 48


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=200)
    aliases: tuple[str, ...] = ()
    language: str = ""
    notes: str = ""
    """For people. Never sent to a model."""
    description: str = ""
    personality: str = ""
    scenario: str = ""
    greeting: str = ""
    examples: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *filter(None, self.aliases))


@dataclass(frozen=True)
class Character:
    key: int
    id: str
    owner: str
    revision: int
    profile: Profile

    @property
    def name(self) -> str:
        return self.profile.name


def id_from_name(name: str) -> str:
    return regex.sub(r"[^\w]+", "-", fold(name))[:ID_LENGTH].strip("-") or "character"


def checked_id(typed: str) -> str:
    wanted = fold(typed.strip())
    if not regex.fullmatch(rf"\w[\w.-]{{0,{ID_LENGTH - 1}}}", wanted):
        raise InputError(
            f"{typed[:60]!r} cannot be an id. Use up to {ID_LENGTH} letters, digits, - and _."
        )
    return wanted
