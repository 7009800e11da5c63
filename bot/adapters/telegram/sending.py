"""Sending, editing and deleting one message, around the refusals that have a remedy."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from cachetools import LRUCache
from telegram import Bot, InputFile, LinkPreviewOptions, Message, MessageEntity, ReplyParameters
from telegram.constants import ChatAction, MessageLimit
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from emorag.bot.adapters.telegram import api, buttons, events, rendering
from emorag.bot.mail.adapter import Host, UndeliverableError
from emorag.bot.mail.messages import File, Incoming, Outgoing
from emorag.bot.words import markdown
from emorag.core.errors import PlatformError, StorageError
from emorag.core.media.sound import VoiceNote
from emorag.core.places.place import Place
from emorag.core.text.language import say

_ATTEMPTS = 6
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)

T = TypeVar("T")
_VOICE_NAME = "voice.ogg"
_MOST_STICKERS = 4096


class _GoneError(UndeliverableError):
    """The message no longer exists."""


class Sender:
    def __init__(self, bot: Bot, host: Host) -> None:
        self._bot = bot
        self._host = host
        self._new_ids: dict[int, int] = {}
        self._stickers: LRUCache[str, str] = LRUCache(_MOST_STICKERS)

    def current(self, chat: int) -> int:
        """A group that became a supergroup has a new id."""
        return self._new_ids.get(chat, chat)

    async def note_move(self, old: int, new: int) -> None:
        # The host first: if it fails, the next request meets the move again.
        await self._host.moved(f"telegram:{old}", f"telegram:{new}")
        self._new_ids[old] = new

    async def send(self, place: Place, message: Outgoing) -> str:
        """Short text becomes the first file's caption; otherwise the files follow the text."""
        short = rendering.length(_labelled(message)) <= MessageLimit.CAPTION_LENGTH
        captioned = message.files[0] if message.files and short else None
        sent = await self._send_one(place, message, captioned)
        for file in message.files[1 if captioned else 0 :]:
            await self._send_one(place, Outgoing("", message.key), file)
        return sent

    async def send_unseen(self, asked: Incoming, message: Outgoing, ephemeral: int) -> None:
        """Answers an ephemeral message in kind, or else in its sender's DM.

        Telegram allows the first for 15 seconds, unless the bot is an admin of the group.
        """
        person = asked.sender.id

        async def request(chat: int, text: str, entities: list[MessageEntity] | None) -> Message:
            return await self._bot.send_message(
                chat,
                text,
                entities=entities,
                link_preview_options=_NO_PREVIEW,
                message_thread_id=events.address(asked.place)[1],
                api_kwargs={
                    "ephemeral_message_parameters": {"receiver_user_id": int(person.split(":")[1])},
                    "reply_parameters": {"ephemeral_message_id": ephemeral},
                },
            )

        with suppress(UndeliverableError):
            if not message.files:
                await self._persist(asked.place, message.text, request)
                return
        try:
            await self.send(Place(person, person, private=True), message)
        except UndeliverableError:
            notice = say("I cannot send you a DM. Message me first, then ask again.")
            await self.send(asked.place, Outgoing(notice, message.key))

    async def edit(self, place: Place, message_id: str, message: Outgoing) -> None:
        async def request(chat: int, text: str, entities: list[MessageEntity] | None) -> None:
            target: dict[str, Any] = {
                "chat_id": chat,
                "message_id": _number(message_id, chat),
                "reply_markup": buttons.keyboard(message.buttons),
            }
            try:
                await self._bot.edit_message_text(
                    text, entities=entities, link_preview_options=_NO_PREVIEW, **target
                )
            except BadRequest as error:
                if "no text in the message" not in error.message.lower():
                    raise
                await self._bot.edit_message_caption(
                    caption=text, caption_entities=entities, **target
                )

        async def lenient(chat: int, text: str, entities: list[MessageEntity] | None) -> None:
            try:
                await request(chat, text, entities)
            except BadRequest as error:
                if "not modified" not in error.message.lower():
                    raise

        await self._persist(place, _labelled(message), lenient)

    async def delete(self, place: Place, message_id: str) -> None:
        with suppress(_GoneError):
            await self._persist(
                place,
                "",
                lambda chat, *_: self._bot.delete_message(chat, _number(message_id, chat)),
            )

    async def show_typing(self, place: Place) -> None:
        chat, topic = events.address(place)
        await self._bot.send_chat_action(self.current(chat), ChatAction.TYPING, topic)

    async def _send_one(self, place: Place, message: Outgoing, file: File | None) -> str:
        async def request(chat: int, text: str, entities: list[MessageEntity] | None) -> Message:
            quoted = events.message_number(message.reply_to, chat) if message.reply_to else None
            reply = ReplyParameters(quoted, allow_sending_without_reply=True) if quoted else None
            extras: dict[str, Any] = {
                "message_thread_id": events.address(place)[1],
                "reply_parameters": reply,
                "reply_markup": buttons.keyboard(message.buttons),
            }
            if message.voice:
                extras |= {"caption": text or None, "caption_entities": entities}
                return await send_voice(self._bot, chat, message.voice, **extras)
            if message.face:
                return await self._send_sticker(chat, message.face, **extras)
            if file is None:
                return await self._bot.send_message(
                    chat, text, entities=entities, link_preview_options=_NO_PREVIEW, **extras
                )
            upload = self._bot.send_photo if file.picture else self._bot.send_document
            return await upload(
                chat,
                file.data,
                caption=text or None,
                caption_entities=entities,
                filename=file.name,
                **extras,
            )

        return events.message_key(await self._persist(place, _labelled(message), request))

    async def _send_sticker(self, chat: int, face: File, **options: Any) -> Message:
        """Uploads each picture once, and after that sends its id."""
        if known := self._stickers.get(face.name):
            with suppress(BadRequest):
                return await self._bot.send_sticker(chat, known, **options)
        sent = await self._bot.send_sticker(chat, InputFile(face.data, face.name), **options)
        if sent.sticker:
            self._stickers[face.name] = sent.sticker.file_id
        return sent

    async def _persist(
        self,
        place: Place,
        source: str,
        request: Callable[[int, str, list[MessageEntity] | None], Awaitable[T]],
    ) -> T:
        text, entities = rendering.render(source)
        for _ in range(_ATTEMPTS):
            chat = self.current(events.address(place)[0])
            try:
                return await request(chat, text, entities or None)
            except RetryAfter as error:
                await asyncio.sleep(api.seconds_to_wait(error))
            except ChatMigrated as error:
                await self._follow(chat, error.new_chat_id)
            except (BadRequest, Forbidden) as error:
                refusal = f"Telegram refused the message: {api.describe(error)}"
                if "not found" in error.message.lower():
                    raise _GoneError(refusal) from None
                if isinstance(error, Forbidden) or not entities:
                    raise UndeliverableError(refusal) from None
                text, entities = rendering.plain(source), []
            except TelegramError as error:
                raise PlatformError(f"Could not send to Telegram: {api.describe(error)}") from None
        raise PlatformError("Could not send to Telegram: it keeps asking the bot to slow down.")

    async def _follow(self, old: int, new: int) -> None:
        try:
            await self.note_move(old, new)
        except StorageError as error:
            raise PlatformError(f"Could not follow a Telegram group that moved: {error}") from None


def _labelled(message: Outgoing) -> str:
    label = markdown.label(message.speaker.name, message.text) if message.speaker else ""
    return label + message.text


def _number(message_id: str, chat: int) -> int:
    if (number := events.message_number(message_id, chat)) is None:
        raise _GoneError("The Telegram message is from before its group became a supergroup.")
    return number


async def send_voice(bot: Bot, chat: int, voice: VoiceNote, **options: Any) -> Message:
    """A person's privacy settings or a group's rules can refuse it. Then it is a file."""
    try:
        seconds = math.ceil(voice.seconds)
        return await bot.send_voice(chat, voice.ogg, seconds, filename=_VOICE_NAME, **options)
    except BadRequest:
        # Telegram would otherwise recognise the file, and refuse it as a voice note again.
        return await bot.send_document(
            chat, voice.ogg, filename=_VOICE_NAME, disable_content_type_detection=True, **options
        )
