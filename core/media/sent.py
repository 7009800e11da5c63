"""What came with a message, such as a picture, a file or a forward, and how a line tells of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from emorag.core.text.words import excerpt, storable

Kind: TypeAlias = Literal["picture", "sticker", "voice", "video", "text", "file", "forward"]
_NAME_CHARACTERS, _ALT_CHARACTERS = 100, 300
_SPOKEN = "*in a voice note*"
_UNHEARD = "*sends a voice note"
_MARK = re.compile(
    r"^\*(?:sends a (?:picture|sticker|voice note|video|file)|in a (?:voice note|long message)"
    r"|forwards a message).*",
    re.M,
)
# A file of no stated type may well be text, and decoding it tells.
_MAY_BE_TEXT = re.compile(
    r"|text/.+|application/(?:octet-stream|(?:.+[+-])?(?:json|xml|yaml|toml))"
)


@dataclass(frozen=True)
class Sent:
    kind: Kind
    name: str = ""
    """A file's name, or a sticker's name or emoji."""
    alt: str = ""
    source: str = ""
    """What its front end needs to fetch it."""
    size: int = 0
    """This and the next two are as the platform states them, or 0."""
    pixels: int = 0
    seconds: float = 0
    words: str | None = None
    """Its description, transcript or text. None before it was opened, and empty if none came."""

    @property
    def is_long_message(self) -> bool:
        """Discord turns a message that is too long into a file of this name."""
        return self.kind == "text" and self.name == "message.txt"

    @property
    def mark(self) -> str:
        """One line of a message, written as an action. A file's text follows in its own lines."""
        name, alt = _plain(self.name, _NAME_CHARACTERS), _plain(self.alt, _ALT_CHARACTERS)
        words, labelled = " ".join((self.words or "").split()), f', labelled "{alt}"' * bool(alt)
        called = f' called "{name}"' * bool(name)
        match self.kind:
            case "forward":
                return "*forwards a message*"
            case "text" if words:
                # A space keeps a line of the file from passing for a mark.
                text = _MARK.sub(r" \g<0>", self.words or "")
                if self.is_long_message:
                    return f"*in a long message*\n{text}"
                return f"*sends a file{called}, which reads:*\n{text}"
            case "voice" if words:
                return f"{_SPOKEN} {words}"
            case "voice":
                return f"{_UNHEARD}, which you cannot make out*"
            case "picture" if words:
                return f"*sends a picture{labelled}: {words.replace('*', '')}*"
            case "picture":
                return f"*sends a picture{labelled or ', which you cannot make out'}*"
            case "sticker":
                return f"*sends a sticker{f': {name}' * bool(name)}*"
        noun = "video" if self.kind == "video" else "file"
        return f"*sends a {noun}{called}{labelled}, which you cannot open*"


def kind_of(media_type: str | None) -> Kind:
    kinds: dict[str, Kind] = {"image": "picture", "audio": "voice", "video": "video"}
    bare = (media_type or "").lower().partition(";")[0].strip()
    return "text" if _MAY_BE_TEXT.fullmatch(bare) else kinds.get(bare.partition("/")[0], "file")


def with_marks(text: str, sent: Sequence[Sent]) -> str:
    return "\n".join(filter(None, (text, *(each.mark for each in sent))))


def with_marks_kept(old: str, text: str, sent: Sequence[Sent]) -> str:
    """For an edited caption. If a file was taken away too, no description is known to be right."""
    marks = [mark for mark in _MARK.finditer(old) if mark[0] not in text.splitlines()]
    if not 0 < len(marks) <= len(sent):
        return with_marks(text, sent)
    return "\n".join(filter(None, (text, old[marks[0].start() :])))


def are_opened_in(line: str, sent: Sequence[Sent]) -> bool:
    """Whether a stored line has the words for these files, which are not opened themselves."""
    return has_marks(line) and not any(each.mark in line for each in sent)


def has_marks(line: str) -> bool:
    return bool(_MARK.search(line))


def is_spoken(line: str) -> bool:
    return any(mark.startswith((_SPOKEN, _UNHEARD)) for mark in _MARK.findall(line))


def _plain(text: str, length: int) -> str:
    return excerpt(storable(text[: 4 * length]).replace("*", ""), length)
