"""Telegram Desktop's exports: `result.json` and `messages.html`."""

import re
from typing import Any

from pydantic import BaseModel, Field

from emorag.core.errors import InputError
from emorag.core.importing.formats.chats.chat import ATTACHMENT, FORWARDED, SYSTEM, Chat
from emorag.core.importing.formats.html_page import Element, first, text_of
from emorag.core.importing.material import Material
from emorag.core.text.decoding import json_items, keys_of, keyword, validated
from emorag.core.text.language import Text

_FORMAT = Text("a Telegram Desktop export")
_MEDIA = {"photo", "file", "poll", "location_information", "contact_information"}
_DELETED = "Deleted Account"
_SENDER = re.compile(r"(user|channel|)([0-9]{1,20})")
_FIRST_CHANNEL = 10**12
_DATE = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) ([\d:]+)(?: UTC)?")


class _Piece(BaseModel):
    text: str


class _Message(BaseModel):
    type: str = "message"
    sender: str | None = Field(None, alias="from")
    from_id: str | int | None = None
    text: str | list[str | _Piece] = ""
    date: str | None = None
    date_unixtime: str | int | None = None


def read_json(export: Any, name: str, speaker: str | None) -> Material | None:
    if not isinstance(export, dict):
        return None
    if isinstance(chats := export.get("chats"), dict) and isinstance(chats.get("list"), list):
        if len(chats["list"]) != 1:
            # Taking them all would put private chats before a community.
            raise InputError(
                "{file} is a Telegram Desktop export of a whole account. "
                "Open the one chat that you want and choose Export chat history.",
                file=name,
            )
        return read_json(chats["list"][0], name, speaker)
    records = export.get("messages")
    if not isinstance(records, list) or not any(
        {"type", "date", "text"} <= keys_of(record) for record in records[:10]
    ):
        return None
    chat = Chat(name, _FORMAT, str(export.get("name") or ""))
    for where, record in json_items(records, name):
        message = validated(_Message, record, where)
        if keyword(message.type) != "message":
            chat.left_out[SYSTEM] += 1
        elif "forwarded_from" in record:
            chat.left_out[FORWARDED] += 1
        else:
            chat.left_out[ATTACHMENT] += not _MEDIA.isdisjoint(record)
            pieces = [message.text] if isinstance(message.text, str) else message.text
            said = "".join(piece if isinstance(piece, str) else piece.text for piece in pieces)
            when = message.date_unixtime or message.date
            chat.add(message.sender or _DELETED, said, when, account=_account(message.from_id))
    return chat.among_people(speaker)


def _account(written: str | int | None) -> str | None:
    """The id as the Bot API gives it."""
    if not (sender := _SENDER.fullmatch(str(written))):
        return None
    kind, number = sender[1], int(sender[2])
    if kind == "channel":
        return f"telegram:-{_FIRST_CHANNEL + number}"
    if kind == "user":
        return f"telegram:{number}"
    # Older exports have a bare number, whose upper half is 0 or 1 for a person.
    upper, lower = divmod(number, 2**32)
    return f"telegram:{lower}" if upper <= 1 else None


def read_page(page: Element, name: str, speaker: str | None) -> Material | None:
    if first(page, "history") is None or first(page, "from_name") is None:
        return None
    chat = Chat(name, _FORMAT, text_of(first(first(page, "page_header"), "text")))
    who = _DELETED
    for message in page.find_class("message"):
        if "service" in message.classes:
            # Those with a negative number only show the day.
            chat.left_out[SYSTEM] += not message.get("id", "").startswith("message-")
            continue
        if (forwarded := first(message, "forwarded")) is not None:
            chat.left_out[FORWARDED] += 1
            for part in message.find_class("forwarded"):
                part.drop_tree()
        # Only the first of a run of messages names its sender. A span names an inline bot.
        if (sender := first(message, "from_name")) is not None:
            who = (sender.text or "").strip() or _DELETED
        if forwarded is None:
            chat.left_out[ATTACHMENT] += len(message.find_class("media_wrap"))
            date = first(message, "date")
            when = "" if date is None else _DATE.sub(r"\3-\2-\1T\4", date.get("title", ""))
            chat.add(who, text_of(first(message, "text")), when)
    return chat.among_people(speaker)
