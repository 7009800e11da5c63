"""Where an import goes, what it would change, and what it reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from emorag.core.cast.character import EVERYWHERE, Character, Profile
from emorag.core.emotion.vector import leading_shares
from emorag.core.importing.material import Marks, Material
from emorag.core.memory.memory import Memory
from emorag.core.places.place import Place
from emorag.core.text.language import Text

Reach = Literal["", "canon", "private", "community", "room", "story"]


@dataclass(frozen=True)
class Destination:
    new_id: str | None = None
    into: str | None = None
    owner: str = EVERYWHERE
    place: Place | None = None
    """Where the import is made."""
    player: str | None = None
    """Who makes it. Their own role-play log is theirs."""
    by_bot_owner: bool = False
    community_wide: bool = False
    """Whether they asked for the whole community, although the place is a room or a story."""
    unshared: bool = False
    """Whether the owner's import for everyone goes to a character that only they have."""
    bundle: str | None = None
    stand_in: Material | None = None
    """In a dry run, the bundled character that a real one would first install under this id."""

    @property
    def standing_in(self) -> Character | None:
        """Its key is that of no stored character."""
        if self.stand_in and self.stand_in.profile:
            return Character(-1, self.stand_in.suggested_id, EVERYWHERE, 0, self.stand_in.profile)
        return None


@dataclass(frozen=True)
class Imported:
    id: str
    name: str
    memories: int
    """All that the character now has in the scope imported into."""
    lore_entries: int
    format: Text | None
    kept: list[Text]
    unused: list[Text]
    warnings: list[Text]
    faces: list[str]
    """The labels of the file's sprites that emotions can show."""
    dry_run: bool = True
    """Until the plan is applied."""
    undone: bool = False
    added: int = 0
    removed: int = 0
    notes: str = ""
    reach: Reach = ""
    """Where the file's memories can be recalled. It is empty if there are none."""
    namesake: str = ""
    """The id of a character that the card would have replaced, had that id been given."""
    replaced: bool = False
    is_new: bool = False
    changed: Sequence[Text] = ()
    """The parts that differ from before, in a character that was there. Memories are counted."""
    amended: int = 0
    unshared: bool = False
    added_ids: list[int] = field(default_factory=list)
    spread: dict[str, float] = field(default_factory=lambda: leading_shares([]))
    """The share of the new memories in which each emotion leads."""

    @property
    def changes_nothing(self) -> bool:
        return not (self.is_new or self.changed or self.added or self.removed or self.amended)


@dataclass(frozen=True)
class Card:
    """What a card or a folder brings beside its profile."""

    source: str | None
    """Its digest."""
    files: Mapping[str, bytes]
    bundle: str | None = None
    folder: str | None = None


@dataclass(frozen=True)
class Target:
    """The character as the import leaves it."""

    id: str
    profile: Profile
    existing: Character | None
    card: Card | None = None
    """Takes the place of the files that the character has."""
    faces: Sequence[str] = ()
    namesake: str = ""
    warnings: Sequence[Text] = ()
    replaces_part: bool = False
    """Whether a lorebook's new edition or a sprite pack changes it, and leaves the rest."""
    adopts: int | None = None
    """The key of the importer's own character, only a name so far, that becomes this shared one."""
    playable: Profile | None = None
    """The part within the limits, if the profile was stored before there were any."""

    @property
    def is_saved(self) -> bool:
        return not self.existing or bool(self.card) or self.profile != self.existing.profile


@dataclass(frozen=True)
class Changes:
    """What happens to the character's memories."""

    scope: str
    fresh: Sequence[Memory] = ()
    marks: Mapping[str | None, Marks] = field(default_factory=dict)
    """By digest."""
    amended: Mapping[int, Memory] = field(default_factory=dict)
    """Stored memories that take the file's correction, pin or feeling, by id."""
    dropped: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By scope."""
    accounts: frozenset[str] = frozenset()
    """The people whom a chat export names by their id."""
    warnings: Sequence[Text] = ()


@dataclass(frozen=True)
class Plan:
    material: Material
    owner: str
    target: Target
    changes: Changes
    outcome: Imported
    """As far as it is known before anything is encoded."""
    replaces_with: str | None = None
    """The digest of a file that replaces something. What is there now is kept for an undo."""
    newest_memory: int = 0
    restores: int | None = None
    """The earlier card that an undo brings back."""
    set_aside: Target | None = None
    """The edits that such an undo would lose, as a character of their own."""
