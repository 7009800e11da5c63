"""Telegram's life cycle."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager
from functools import partial

from telegram import Message
from telegram.constants import ChatAction

from emorag.bot.adapters.base import Host
from emorag.bot.adapters.tasks import keep_typing, reach, run_until
from emorag.bot.adapters.telegram import api, commands, events, rendering, sending
from emorag.bot.adapters.telegram.polling import Poller
from emorag.bot.messages import Outgoing
from emorag.core.errors import PlatformError
from emorag.core.memory.scope import Place

log = logging.getLogger(__name__)

_TYPING_SECONDS = 4


class TelegramAdapter:
    platform = "telegram"

    def __init__(self, token: str, api_url: str | None = None) -> None:
        self._token = token
        self._api_url = api_url
        self._bot: api.Bot | None = None
        self._poller: Poller | None = None
        self._receiving = True
        self._polling = asyncio.Lock()
        self._closing = asyncio.Event()
        self._serving = asyncio.Lock()

    async def serve(self, host: Host) -> None:
        async with self._serving, api.open_bot(self._token, self._api_url) as bot:
            try:
                await run_until(self._closing, self._run(host, bot))
            finally:
                self._bot = None

    async def stop_receiving(self) -> None:
        self._receiving = False
        if self._poller:
            await self._poller.stop()
        async with self._polling:
            pass

    async def close(self) -> None:
        self._closing.set()
        async with self._serving:
            pass

    def split(self, text: str) -> list[str]:
        return rendering.split(text)

    async def send(self, place: Place, message: Outgoing) -> str:
        return await sending.send(
            self._connected(), place, message.text, message.reply_to, message.files
        )

    def typing(self, place: Place) -> AbstractAsyncContextManager[None]:
        async def show() -> None:
            chat, topic = events.address(place)
            await self._connected().send_chat_action(chat, ChatAction.TYPING, topic)

        return keep_typing(show, _TYPING_SECONDS)

    def _connected(self) -> api.Bot:
        if self._bot is None:
            raise PlatformError("Telegram is not connected.")
        return self._bot

    async def _run(self, host: Host, bot: api.Bot) -> None:
        me = await reach("Telegram", api.NETWORK_ADVICE, lambda: api.identify(bot))
        if me.can_read_all_group_messages is False:
            log.warning(api.PRIVACY_ON)
        self._bot = bot
        await host.connected(self.platform)
        await commands.register(bot, host.commands)
        if self._receiving:
            self._poller = Poller(bot, partial(_handle, host, bot))
            async with self._polling:
                await self._poller.run()
        await self._closing.wait()


async def _handle(host: Host, bot: api.Bot, message: Message) -> None:
    if message.migrate_to_chat_id:
        log.warning(
            "The group telegram:%s became the supergroup telegram:%s, which counts as a new chat.",
            message.chat_id,
            message.migrate_to_chat_id,
        )
    line = events.incoming(message, bot.bot)
    if line is None:
        return
    command = events.command(message)
    if command is None:
        await host.receive(line)
    elif commands.is_ours(command, bot.username, host.commands, line.place.private):
        await host.invoke(commands.invocation(bot, message, line, command))
