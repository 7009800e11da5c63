"""What adapters and the router say to each other, in no platform's terms."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from emorag.core.conversation.message import Quote
from emorag.core.media.sent import Sent
from emorag.core.media.sound import VoiceNote
from emorag.core.places.place import Person, Place


@dataclass(frozen=True)
class Incoming:
    """A line that someone wrote."""

    id: str
    """Unique across platforms and the same on redelivery: `discord:ID`, `telegram:CHAT:ID`."""
    place: Place
    sender: Person
    text: str
    """With the bot's own mention removed, and other mentions turned into names."""
    addressed: bool
    """True for a DM, a mention of the bot or a reply to it. The router looks for names."""
    replied_to: str | None = None
    quote: Quote | None = None
    """The message that it replies to or forwards. A forward has no `text` of its own."""
    sent_at: float | None = None
    from_bot: bool = False
    """Another bot or a webhook posted it."""
    alias: str = ""
    """The name that a webhook posted it under."""
    guidance: str = ""
    """Its out-of-character words. Adapters leave them in the text."""
    media: tuple[Sent, ...] = ()
    album: str = ""
    """The same for messages that were sent as one."""
    is_roll: bool = False
    """The platform itself threw dice in it."""
    in_history: bool = field(default=False, compare=False)
    """The platform's history shows it, unless it was deleted."""
    edited_at: str = field(default="", compare=False)
    """Tells one edit of such a message from another."""


@dataclass(frozen=True)
class File:
    name: str
    data: bytes = field(repr=False)
    picture: bool = True
    """Shown in the chat. Platforms recompress pictures, so a card must not be one."""


@dataclass(frozen=True)
class Speaker:
    """A character that must be told apart from the bot and from other characters."""

    key: str
    """The same for one character in one community, until its profile changes."""
    name: str


@dataclass(frozen=True)
class Button:
    """Pressing it is a use of `command`, with `argument` as the typed text. Nothing is kept."""

    label: str
    command: str
    argument: str


@dataclass(frozen=True)
class Outgoing:
    """One platform message, already split to size. It must ping nobody."""

    text: str
    """Role-play markdown."""
    key: str
    """The same for every attempt at this message, for platforms that can drop a repeat."""
    reply_to: str | None = None
    files: tuple[File, ...] = ()
    speaker: Speaker | None = None
    buttons: tuple[Button, ...] = ()
    face: File | None = None
    """A WebP, named the same whenever it is the same. As a sticker, it comes with no text."""
    voice: VoiceNote | None = None
    """It comes with no text."""


@dataclass(frozen=True)
class Reply:
    """A command's answer, as markdown of any length."""

    text: str
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class Attachment:
    name: str
    size: int
    read: Callable[[], Awaitable[bytes]]
    """Downloads it from the platform."""


async def _unknown(person: str) -> bool:
    return False


@dataclass(frozen=True)
class Invocation:
    """A person's use of a command."""

    id: str
    """As `Incoming.id`."""
    place: Place
    sender: Person
    name: str
    arguments: Mapping[str, str] | str
    """By option name where the platform parsed them, otherwise the text after the command."""
    is_admin: Callable[[], Awaitable[bool]]
    """Asks the platform whether the sender manages this server or group. False in a DM."""
    respond: Callable[[Reply], Awaitable[None]]
    """May be called several times, or not at all."""
    unseen: bool = False
    """True where the others in the chat cannot see what was typed."""
    attachment: Attachment | None = None
    roles: frozenset[str] = frozenset()
    """The sender's roles in this server, as `discord:ID`."""
    pressed: bool = False
    """It came from a button. Answers are short, and for the sender alone."""
    about: str | None = None
    """The person whose message the command replies to."""
    replied_to: str | None = None
    """The id of the bot's own message that the command replies to."""
    is_other_admin: Callable[[str], Awaitable[bool]] = _unknown
    """As `is_admin`, for someone else's id. False if the platform does not say."""
    has_owner_login: bool = False
    """As `Caller.has_owner_login`."""
