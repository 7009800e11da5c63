"""Chats with a date, a time and a name before each message, as WhatsApp exports them."""

import re

from emorag.core.importing.formats.chats.chat import ATTACHMENT, SYSTEM, Chat
from emorag.core.importing.material import Material
from emorag.core.text.language import Text

# Android writes `14/03/2024, 10:00 - ` and iOS `[14/03/2024, 10:00:00] `.
_STAMP = re.compile(
    r"(?m)^[ \u200e\u200f]{0,3}\[?(\d{1,4}[./-]\d\d?[./-]\d{1,4}) ?[,;]?[^\S\n]{1,3}"
    r"(\d\d?[:.]\d\d(?:[:.]\d\d)?)(?:[^\S\n]?([AaPp])\.?[^\S\n]?[Mm]\.?)?(?:\]|[^\S\n][-–])[^\S\n]"
)
_SAID = re.compile(r"(?s)([^:\n\"“]{1,60}):\s(.*)")
_MEDIA = re.compile(
    r"\A<[^<>\n]+ [^<>\n]+>$|\A\S+\.\w{3,4} \([^()\n]+\)$|\u200e<[^<>\n]+: [^<>\n]+>"
    r"|\u200e\w+(?: \w+)? omitted$",
    re.MULTILINE,
)
_DELETED = re.compile(r"This message was deleted\.?|You deleted this message\.?|null")
_EDITED = re.compile(r" ?\u200e?<This message was edited>")
_UNSEEN = re.compile(r"[\u200e\u200f\u202a-\u202e]|^~\s")
_TITLE_LINES = 6


def read_chat(text: str, name: str, speaker: str | None) -> Material | None:
    start = _STAMP.search(text, 0, 2000)
    if not start or text.count("\n", 0, start.start()) > _TITLE_LINES:
        return None
    title, *parts = _STAMP.split(text)
    chat = Chat(name, Text("a chat with dated lines, as WhatsApp exports them"))
    chat.left_out["title line"] += len([line for line in title.split("\n") if line.strip()])
    for day, time, half, body in zip(*(parts[i::4] for i in range(4)), strict=True):
        if not (message := _SAID.match(body)):
            chat.left_out[SYSTEM] += 1
            continue
        said, attachments = _MEDIA.subn("", _EDITED.sub("", message[2]).strip())
        chat.left_out[ATTACHMENT] += attachments
        # iOS gives a notice a sender, and marks it with an unseen character.
        if said.startswith("\u200e") or _DELETED.fullmatch(said):
            chat.left_out[SYSTEM] += 1
            continue
        when = f"{day} {time.replace('.', ':')}" + (f" {half}m" if half else "")
        chat.add(_UNSEEN.sub("", message[1]), said, when)
    # A diary has dated lines too, but no names.
    is_chat = len(chat.lines) + chat.left_out[ATTACHMENT] >= chat.left_out[SYSTEM] / 2
    return chat.among_people(speaker) if chat.lines and is_chat else None
