"""What a client sends. Fields that are not named here are ignored."""

import base64
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from emorag.core.conversation.history import History, Said
from emorag.core.errors import InputError
from emorag.core.media.sent import Sent
from emorag.core.text.decoding import invalid
from emorag.core.text.language import Text
from emorag.core.text.words import storable

MOST_MESSAGES, MOST_PARTS = 20_000, 100
# A history of the most messages, each with a name or a part, has about half as many.
MOST_VALUES = 200_000
# No reply fits in so few, so a client that allows no more is only testing the connection.
_TEST_TOKENS = 5


class Picture(BaseModel):
    url: str = ""


class Audio(BaseModel):
    data: str = ""


class Part(BaseModel):
    type: str = "text"
    text: str | None = None
    image_url: Picture | str | None = None
    input_audio: Audio | None = None

    @property
    def file(self) -> tuple[Sent, bytes] | None:
        """A link is never fetched, and gives no bytes."""
        if self.image_url:
            url = self.image_url if isinstance(self.image_url, str) else self.image_url.url
            return Sent("picture"), _decoded(url.partition(",")[2] * url.startswith("data:"))
        if self.input_audio:
            return Sent("voice"), _decoded(self.input_audio.data)
        return (Sent("file"), b"") if self.type == "file" else None


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        raise InputError("A picture or a sound in the request is not valid base64.") from None


class Message(BaseModel):
    role: str
    content: Annotated[list[Part], Field(max_length=MOST_PARTS, fail_fast=True)] | str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return storable("\n".join(part.text for part in self.content if part.text)).strip()
        return storable(self.content or "").strip()

    @property
    def is_open_reply(self) -> bool:
        """Whether it is a reply that more words cannot follow without a space."""
        text = self.content if isinstance(self.content, str) else ""
        return self.role == "assistant" and bool(text[-1:].strip())


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    type: str = "text"


class ChatRequest(BaseModel):
    model: str = Field(max_length=200)
    messages: list[Message] = Field(min_length=1, max_length=MOST_MESSAGES, fail_fast=True)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    store: bool | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    response_format: ResponseFormat | None = None

    @property
    def is_kept_out(self) -> bool:
        limit = self.max_completion_tokens or self.max_tokens or 0
        return self.store is False or 0 < limit <= _TEST_TOKENS

    @property
    def wants_json(self) -> bool:
        return bool(self.response_format and self.response_format.type.startswith("json"))


def read(body: bytes) -> tuple[ChatRequest, History]:
    if _has_too_many_values(body):
        raise InputError(
            "The request holds over {values:,} values. Send at most {messages:,} "
            "messages, with at most {parts} parts in each.",
            values=MOST_VALUES,
            messages=MOST_MESSAGES,
            parts=MOST_PARTS,
        )
    try:
        asked = ChatRequest.model_validate_json(body)
    except ValidationError as error:
        if not error.errors()[0]["loc"]:
            raise InputError("The body must be a JSON object, in UTF-8.") from None
        raise invalid(Text("The request"), error) from None
    newest = next((each.content for each in reversed(asked.messages) if each.role == "user"), None)
    files = [file for part in newest if (file := part.file)] if isinstance(newest, list) else []
    return asked, History([said for each in asked.messages if (said := _said(each))], files)


def _has_too_many_values(body: bytes) -> bool:
    """Counts without parsing, because a parser holds up every thread and needs far more memory."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A value has at most four quotes: its own, and those of its name.
    if unescaped.count(b'"') > 4 * MOST_VALUES:
        return True
    outside_strings = b"".join(unescaped.split(b'"')[::2])
    return sum(map(outside_strings.count, (b",", b"[", b"{"))) > MOST_VALUES


def _said(message: Message) -> Said | None:
    """Tools' results are left out. So is an empty message, unless it is the user's."""
    match message.role, message.text:
        case "user", text:
            return Said("user", text)
        case "assistant", text if text:
            return Said("assistant", text)
        case "system" | "developer", text if text:
            return Said("system", text)
    return None
