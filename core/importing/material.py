"""What reading a file yields, before anything is stored."""

from dataclasses import dataclass, field
from typing import Any

from emorag.core.cast.character import Profile
from emorag.core.cast.lore.book import objects
from emorag.core.memory.memory import Memory
from emorag.core.text.words import counted

_PARTS = {
    "description": "the description",
    "personality": "the personality",
    "scenario": "the scenario",
    "examples": "the example dialogue",
    "system_prompt": "the system prompt",
    "post_history": "the post-history instructions",
    "notes": "the creator's notes",
    "nickname": "the nickname",
    "aliases": "the aliases",
    "language": "the language",
    "adult": "the adult mark",
    "open": "the mark that lets everyone read it",
}


@dataclass(frozen=True)
class Marks:
    """What a person did to a memory before it was exported."""

    pinned: bool = False
    emotion: tuple[float, ...] = ()
    """The scores of a feeling that they set."""
    corrects: str | None = None
    """The digest of the words that it had before they corrected it."""


@dataclass
class Material:
    profile: Profile | None = None
    memories: list[Memory] = field(default_factory=list)
    suggested_id: str = ""
    warnings: list[str] = field(default_factory=list)
    format: str = field(default="", kw_only=True)
    """What the file was taken for, as a phrase such as "a V2 character card"."""
    unused: list[str] = field(default_factory=list, kw_only=True)
    """A phrase for each part of the file that was left out, such as "the column `episode`"."""
    assets: dict[str, bytes] = field(default_factory=dict)
    """A card's pictures and other files, by the path that the card knows them by."""
    sprites: list[tuple[str, bytes]] = field(default_factory=list)
    """A sprite pack's labels and pictures."""
    lorebook: dict[str, Any] | None = None
    """A lorebook that came alone, in the card specification's shape."""
    name: str = ""
    """Who the memories are of, where the file says so but has no profile."""
    played: bool = False
    """A chat. It stays where it is imported, and lines with no author are the importer's."""
    paired: list[Memory] = field(default_factory=list)
    """A chat with each answer in the memory of what it answers, whoever wrote the two."""
    marks: dict[int, Marks] = field(default_factory=dict)
    """By the memory's position."""
    folder: str | None = None
    """The digest of a character folder's path."""
    replaces_story: str | None = None
    """Set by a source that is edited in place: its earlier memories that are gone now go too."""

    @property
    def book(self) -> dict[str, Any] | None:
        """The lore, whether it came alone or in a card."""
        return self.lorebook or (self.profile.lorebook if self.profile else None)

    def contents(self, with_profile: bool) -> list[str]:
        """A phrase for each part that was read."""
        parts, counts = [], {}
        if with_profile and self.profile:
            parts = ["the name", *(part for f, part in _PARTS.items() if getattr(self.profile, f))]
            counts = {"greeting": len(self.profile.greetings), "attached file": len(self.assets)}
        counts |= {
            "lore entry": len(objects((self.book or {}).get("entries"))),
            "memory": len(self.memories),
            "picture": len(self.sprites),
        }
        return [*parts, *(counted(count, noun) for noun, count in counts.items() if count)]
