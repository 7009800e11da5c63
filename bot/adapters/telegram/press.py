"""One press of a button. Telegram takes a single answer, and shows a spinner until then."""

import asyncio
import logging
from functools import partial

from telegram import Bot, CallbackQuery
from telegram.error import TelegramError

from emorag.bot.adapters.telegram import api, buttons, events, rendering
from emorag.bot.adapters.telegram.rights import Rights
from emorag.bot.mail.messages import Invocation, Reply

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 2.0


class Press:
    def __init__(self, bot: Bot, rights: Rights, query: CallbackQuery) -> None:
        self._rights = rights
        self._bot = bot
        self._query = query
        self._answered = False

    def invocation(self) -> Invocation | None:
        message, user = self._query.message, self._query.from_user
        command = buttons.read(self._query.data or "")
        # A message that the bot can no longer see does not say which topic it was in.
        if not command or not message or (message.chat.is_forum and not message.is_accessible):
            return None
        sender = events.person(user)
        place = events.locate(message, sender)
        manages = partial(self._rights.manages, message.chat)
        return Invocation(
            f"telegram:press:{self._query.id}",
            place,
            sender,
            *command,
            partial(manages, sender.id),
            self._respond,
            unseen=True,
            pressed=True,
            is_other_admin=manages,
        )

    async def finish(self, done: asyncio.Future[None] | None) -> None:
        """Clear the spinner, after giving the command a moment to use the one answer."""
        if done is not None:
            await asyncio.wait([done], timeout=PATIENCE_SECONDS)
        await self._answer(None)

    async def _respond(self, reply: Reply) -> None:
        await self._answer(rendering.alert(reply.text))

    async def _answer(self, text: str | None) -> None:
        if self._answered:
            return
        self._answered = True
        try:
            await self._bot.answer_callback_query(self._query.id, text, show_alert=bool(text))
        except TelegramError as error:
            log.debug("Could not answer a button: %s", api.describe(error))
