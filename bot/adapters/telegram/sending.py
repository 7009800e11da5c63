"""Sending one message, around the refusals that have a remedy."""

import asyncio
from collections.abc import Sequence
from typing import Any

from telegram import Bot, LinkPreviewOptions, Message, MessageEntity, ReplyParameters
from telegram.constants import MessageLimit
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from emorag.bot.adapters.base import UndeliverableError
from emorag.bot.adapters.telegram import api, events, rendering
from emorag.bot.messages import File
from emorag.core.errors import PlatformError
from emorag.core.memory.scope import Place

_ATTEMPTS = 6


async def send(
    bot: Bot, place: Place, markdown: str, reply_to: str | None, files: Sequence[File] = ()
) -> str:
    """Short text becomes the first file's caption; otherwise the files follow the text."""
    short = len(markdown.encode("utf-16-le")) // 2 <= MessageLimit.CAPTION_LENGTH
    captioned = files[0] if files and short else None
    sent = await _send_one(bot, place, markdown, reply_to, captioned)
    for file in files[1 if captioned else 0 :]:
        await _send_one(bot, place, "", None, file)
    return sent


async def _send_one(
    bot: Bot, place: Place, markdown: str, reply_to: str | None, file: File | None
) -> str:
    chat, topic = events.address(place)
    text, entities = rendering.render(markdown)
    for _ in range(_ATTEMPTS):
        quoted = events.message_number(reply_to, chat) if reply_to else None
        reply = ReplyParameters(quoted, allow_sending_without_reply=True) if quoted else None
        try:
            sent = await _request(
                bot, chat, text, entities, file, message_thread_id=topic, reply_parameters=reply
            )
        except RetryAfter as error:
            await asyncio.sleep(api.seconds_to_wait(error))
        except ChatMigrated as error:
            chat = error.new_chat_id
        except (BadRequest, Forbidden) as error:
            if isinstance(error, Forbidden) or not entities:
                cause = api.describe(error)
                raise UndeliverableError(f"Telegram refused the message: {cause}") from None
            text, entities = rendering.plain(markdown), []
        except TelegramError as error:
            raise PlatformError(f"Could not send to Telegram: {api.describe(error)}") from None
        else:
            return events.message_key(sent)
    raise PlatformError("Could not send to Telegram: it keeps asking the bot to slow down.")


async def _request(
    bot: Bot, chat: int, text: str, entities: list[MessageEntity], file: File | None, **where: Any
) -> Message:
    if file is None:
        no_preview = LinkPreviewOptions(is_disabled=True)
        return await bot.send_message(
            chat, text, entities=entities or None, link_preview_options=no_preview, **where
        )
    upload = bot.send_photo if file.picture else bot.send_document
    return await upload(
        chat,
        file.data,
        caption=text or None,
        caption_entities=entities or None,
        filename=file.name,
        **where,
    )
