"""The gateway connection, which hands Discord's events to the host."""

import asyncio
import logging
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

import aiohttp
import discord

from emorag.bot.adapters.base import Host
from emorag.bot.adapters.discord import events
from emorag.bot.adapters.discord.errors import FAILURES, NETWORK_ADVICE, describe
from emorag.bot.adapters.discord.slash import SlashCall
from emorag.bot.adapters.tasks import UnreachableError, reach
from emorag.core.errors import StorageError
from emorag.core.memory.scope import Place

log = logging.getLogger(__name__)

# The bot has no voice, so the library's warnings about missing voice packages would only mislead.
discord.VoiceClient.warn_nacl = False
discord.VoiceClient.warn_dave = False


class Client(discord.Client):
    def __init__(self, host: Host, gateway_url: str | None, *, read_content: bool) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=read_content),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
        )
        self.gateway_url = gateway_url
        self.identified = asyncio.Event()
        self.receiving = True
        self._host = host
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # The library has no setting for a gateway proxy, and resumes wherever READY points.
        self._open_socket = self.http.ws_connect
        self.http.ws_connect = self._open_gateway  # type: ignore[method-assign]

    async def _open_gateway(
        self, url: str, *, compress: int = 0
    ) -> aiohttp.ClientWebSocketResponse:
        if self.gateway_url:
            url = urlsplit(self.gateway_url)._replace(query=urlsplit(url).query).geturl()
        if self.identified.is_set():
            return await self._open_socket(url, compress=compress)

        # The library's own reconnecting works only once there has been a connection.
        async def attempt() -> aiohttp.ClientWebSocketResponse:
            try:
                return await self._open_socket(url, compress=compress)
            except FAILURES as error:
                raise UnreachableError(describe(error)) from None

        return await reach("Discord's gateway", NETWORK_ADVICE, attempt)

    async def stop_receiving(self) -> None:
        """Returns once the events that already arrived are with the host."""
        self.receiving = False
        for queue in list(self._queues.values()):
            async with queue:
                pass

    def _queue(self, place: Place) -> asyncio.Lock:
        """Each event runs in its own task; a fair lock keeps them in their order of arrival."""
        return self._queues.setdefault(place.conversation, asyncio.Lock())

    async def on_connect(self) -> None:
        self.identified.set()

    async def on_message(self, message: discord.Message) -> None:
        if not self.receiving or (incoming := events.incoming(self, message)) is None:
            return
        async with self._queue(incoming.place):
            try:
                await self._host.receive(incoming)
            except StorageError as error:
                log.error("A Discord message was lost: %s", error)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if not self.receiving or interaction.channel is None:
            return
        sender = events.person(interaction.user)
        place = events.locate(self, interaction.guild_id, interaction.channel, sender)
        if interaction.type is discord.InteractionType.autocomplete:
            await SlashCall(self._host, interaction, place).complete()
        elif interaction.type is discord.InteractionType.application_command:
            await self._run(SlashCall(self._host, interaction, place), place)

    async def _run(self, call: SlashCall, place: Place) -> None:
        # Discord allows three seconds, so the acknowledgement cannot wait in the queue.
        deferred = asyncio.create_task(call.defer())
        try:
            async with self._queue(place):
                if not await deferred:
                    return
                done = await self._host.invoke(call.invocation())
            await asyncio.shield(done)
        finally:
            await call.finish()
