"""Sending one message, around the refusals that have a remedy."""

import asyncio

from telegram import Bot, LinkPreviewOptions, ReplyParameters
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from emorag.bot.adapters.base import UndeliverableError
from emorag.bot.adapters.telegram import api, events, rendering
from emorag.core.errors import PlatformError
from emorag.core.memory.scope import Place

_ATTEMPTS = 6


async def send(bot: Bot, place: Place, markdown: str, reply_to: str | None) -> str:
    chat, topic = events.address(place)
    text, entities = rendering.render(markdown)
    for _ in range(_ATTEMPTS):
        quoted = events.message_number(reply_to, chat) if reply_to else None
        reply = ReplyParameters(quoted, allow_sending_without_reply=True) if quoted else None
        try:
            sent = await bot.send_message(
                chat,
                text,
                entities=entities or None,
                message_thread_id=topic,
                reply_parameters=reply,
                link_preview_options=LinkPreviewOptions(is_disabled=True),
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
