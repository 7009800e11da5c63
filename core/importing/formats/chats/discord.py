"""DiscordChatExporter's exports: JSON, CSV, plain text and HTML."""

import re
from typing import Any

from pydantic import BaseModel, Field

from emorag.core.importing.formats.chats.chat import ATTACHMENT, BOT, SYSTEM, Chat
from emorag.core.importing.formats.html_page import Element, first, text_of
from emorag.core.importing.formats.script_table import rows_under
from emorag.core.importing.material import Material
from emorag.core.text.decoding import json_items, keys_of, keyword, validated
from emorag.core.text.language import Text

_FORMAT = Text("a DiscordChatExporter export")
_EMBED = "embed"
# The numbers are those of replies to slash commands and to menu commands.
_SPEECH = {"default", "reply", "chatinputcommand", "contextmenucommand", "20", "23"}
_DISCRIMINATOR = re.compile(r"#\d{4}$")
_PREAMBLE = re.compile(r"={20,} *\n+Guild: [^\n]*\n+Channel: ([^\n]*)")
_POSTAMBLE = re.compile(r"(?m)^={20,} *\n+Exported [^\n]* message")
_HEADING = re.compile(r"(?m)^\[(\d[^\]\n]{4,24}\d[:.]\d\d[^\]\n]{0,10})\][^\S\n](.+)")
_SECTION = re.compile(
    r"(?m)^\{(Attachment|Embed|Sticker|Reaction|Component|Forwarded Message)s?\} *$"
)
# Text and CSV have no mark for a notice, only its wording.
_NOTICE = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Added a recipient|Removed a recipient"
    r"|Left the group|Changed the channel icon)\.|Started a call.*|Changed the channel name.*"
)
_BOT_MARKS = ("chatlog__author-tag", "chatlog__bot-label")
_FIRST_MILLISECOND = 1_420_070_400_000


class _Author(BaseModel):
    name: str
    nickname: str | None = None
    id: str | int | None = None
    is_bot: bool | None = Field(None, alias="isBot")


class _Message(BaseModel):
    type: str = "Default"
    timestamp: str | None = None
    content: str | None
    author: _Author
    attachments: list[Any] = []
    stickers: list[Any] = []
    embeds: list[Any] = []


def read_json(export: Any, name: str, speaker: str | None) -> Material | None:
    if not {"guild", "channel"} <= keys_of(export) or not isinstance(export.get("messages"), list):
        return None
    channel = export.get("channel")
    chat = Chat(name, _FORMAT, str(channel.get("name") or "") if isinstance(channel, dict) else "")
    for where, record in json_items(export["messages"], name):
        message = validated(_Message, record, where)
        if keyword(message.type) not in _SPEECH:
            chat.left_out[SYSTEM] += 1
            continue
        chat.left_out[ATTACHMENT] += len(message.attachments) + len(message.stickers)
        chat.left_out[_EMBED] += len(message.embeds)
        who = message.author.nickname or message.author.name
        account = _account(message.author.id, bool(message.author.is_bot))
        chat.add(who, message.content or "", message.timestamp, account=account)
    return chat.among_people(speaker)


def read_csv(text: str, name: str, speaker: str | None) -> Material | None:
    rows = rows_under(("authorid", "author", "date", "content", "attachments"), text, name)
    if rows is None:
        return None
    chat = Chat(name, _FORMAT)
    for number, who, when, said, attachments in rows:
        chat.left_out[ATTACHMENT] += len(attachments.split(",")) if attachments else 0
        _add_unless_notice(chat, who, said, when, _account(number))
    return chat.among_people(speaker)


def read_text(text: str, name: str, speaker: str | None) -> Material | None:
    if not (preamble := _PREAMBLE.search(text[:2000])):
        return None
    chat = Chat(name, _FORMAT, preamble[1].rpartition("/")[2].strip())
    parts = _HEADING.split(_POSTAMBLE.split(text)[0])
    for when, who, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        said, *sections = _SECTION.split(body)
        chat.left_out.update(kind.lower() for kind in sections[::2])
        _add_unless_notice(chat, who.strip().removesuffix("(pinned)").strip(), said.strip(), when)
    return chat.among_people(speaker)


def read_page(page: Element, name: str, speaker: str | None) -> Material | None:
    if first(page, "chatlog") is None:
        return None
    chat = Chat(name, _FORMAT, (page.findtext(".//title") or "").rpartition(" - ")[2])
    for mark in page.find_class("chatlog__edited-timestamp"):
        mark.drop_tree()
    for emoji in page.find_class("chatlog__emoji"):
        emoji.text = emoji.get("alt")
    who, account = "", None
    for message in page.find_class("chatlog__message-container"):
        if first(message, "chatlog__system-notification-content") is not None:
            chat.left_out[SYSTEM] += 1
            continue
        # Only the first of a run of messages names its author.
        if (author := first(message, "chatlog__author")) is not None:
            is_bot = any(first(message, mark) is not None for mark in _BOT_MARKS)
            who, account = text_of(author) or who, _account(author.get("data-user-id"), is_bot)
        chat.left_out[ATTACHMENT] += len(message.find_class("chatlog__attachment"))
        chat.left_out[_EMBED] += len(message.find_class("chatlog__embed"))
        # The time that is shown is in the exporter's language, but an id holds it too.
        number = re.fullmatch(r"[0-9]{15,20}", message.get("data-message-id", ""))
        when = number and (int(number[0]) >> 22) + _FIRST_MILLISECOND
        said = text_of(first(message, "chatlog__content"), keep_lines=True)
        chat.add(who, said, when, account=account)
    return chat.among_people(speaker)


def _add_unless_notice(
    chat: Chat, who: str, said: str, when: str, account: str | None = None
) -> None:
    if _NOTICE.fullmatch(said):
        chat.left_out[SYSTEM] += 1
    else:
        chat.add(_DISCRIMINATOR.sub("", who), said, when, account=account)


def _account(number: object, is_bot: bool = False) -> str | None:
    if is_bot:
        return BOT
    digits = re.fullmatch(r"[0-9]{1,20}", str(number).strip())
    return f"discord:{digits[0]}" if digits else None
