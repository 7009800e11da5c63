"""What a front end hands over of a player's message."""

import time
import uuid
from dataclasses import dataclass, field

from emorag.core.media.sent import Sent
from emorag.core.places.place import Person


@dataclass(frozen=True)
class Quote:
    """Someone's message that a player shows, by replying to it or by forwarding it."""

    author: Person
    text: str
    media: tuple[Sent, ...] = ()
    forwarded: bool = False
    origin: str | None = None
    """The id of the message that was forwarded, where the platform gives that and no author."""


UNKNOWN_AUTHOR = Person("", "Someone")


@dataclass(frozen=True)
class PlayerMessage:
    sender: Person
    text: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """The front end's own id for it, by which it can later be edited or deleted."""
    said_at: float = field(default_factory=time.time)
    replied_to: str | None = None
    quote: Quote | None = None
    """The message that it replies to or forwards."""
    addressed: bool = True
    """False if the front end saw no sign that it is meant for the bot."""
    alias: str = ""
    """The name under which a proxy bot posted it for the sender."""
    guidance: str = ""
    """What the sender asks of the reply, out of character."""
    is_roll: bool = False
