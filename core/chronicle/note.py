"""One thing that a character knows to be true of a player."""

from dataclasses import dataclass

# In the order in which they stay when a prompt is short of room.
TOPICS = ("name", "home", "kin", "promise", "thread", "belongings", "other")
# These are between people, and true only for a time.
OPEN_MATTERS = ("promise", "thread")
MAX_NOTE_CHARACTERS = 200


@dataclass(frozen=True)
class Note:
    id: int
    subject: int
    """The same for a note and the earlier ones that it replaced."""
    person: str
    topic: str
    text: str
    since: float
    past: tuple["Note", ...] = ()
    """What was true before, the latest first."""
    persona: str = ""
    """Which of the person's personas it is about. It is empty for the person themselves."""

    @property
    def about(self) -> tuple[str, str]:
        return self.person, self.persona
