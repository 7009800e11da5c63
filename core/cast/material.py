"""What reading a file yields, before anything is stored."""

from dataclasses import dataclass, field

from emorag.core.cast.character import Profile
from emorag.core.memory.memory import Memory


@dataclass
class Material:
    profile: Profile | None = None
    memories: list[Memory] = field(default_factory=list)
    suggested_id: str = ""
    warnings: list[str] = field(default_factory=list)
    replaces_story: str | None = None
    """Set by a source that is edited in place: its earlier memories that are gone now go too."""
