"""Discord's life cycle, and sending."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager

import discord
from discord.http import Route

from emorag.bot.adapters.base import Host
from emorag.bot.adapters.discord import errors, events, redaction, rendering, slash
from emorag.bot.adapters.discord.client import Client
from emorag.bot.adapters.discord.sending import Sender
from emorag.bot.adapters.tasks import UnreachableError, keep_typing, reach, run_until
from emorag.bot.messages import Outgoing
from emorag.core.errors import PlatformError
from emorag.core.memory.scope import Person, Place

log = logging.getLogger(__name__)

API_URL = Route.BASE
_READY_SECONDS = 60
_TYPING_SECONDS = 8
_AUTHENTICATION_FAILED = 4004
_EDIT_SECONDS = 1.5


class DiscordAdapter:
    platform = "discord"

    def __init__(
        self, token: str, api_url: str | None = None, gateway_url: str | None = None
    ) -> None:
        self._token = token
        self._api_url = api_url
        self._gateway_url = gateway_url
        self._client: Client | None = None
        self._sender: Sender | None = None
        self._receiving = True
        self._closing = asyncio.Event()
        self._serving = asyncio.Lock()

    async def serve(self, host: Host) -> None:
        redaction.guard_logs()
        # The library keeps one address for the whole process.
        Route.BASE = (self._api_url or API_URL).rstrip("/")
        async with self._serving:
            try:
                await run_until(self._closing, self._run(host))
            finally:
                await self._disconnect()

    async def stop_receiving(self) -> None:
        self._receiving = False
        if self._client:
            await self._client.stop_receiving()

    async def close(self) -> None:
        self._closing.set()
        async with self._serving:
            pass

    def split(self, text: str) -> list[str]:
        return rendering.split(text)

    async def send(self, place: Place, message: Outgoing) -> str:
        with errors.translated():
            return events.key(await self._connected().send(place, message))

    async def edit(self, place: Place, message_id: str, message: Outgoing) -> None:
        with errors.translated():
            await self._connected().edit(place, events.snowflake(message_id), message)

    async def delete(self, place: Place, message_id: str) -> None:
        with errors.translated():
            await self._connected().delete(place, events.snowflake(message_id))

    async def private_place(self, person: Person) -> Place:
        with errors.translated():
            channel = await self._connected().open_dm(events.snowflake(person.id))
        return Place(events.key(channel), person.id, private=True)

    def edit_seconds(self, place: Place) -> float | None:
        return _EDIT_SECONDS

    def typing(self, place: Place) -> AbstractAsyncContextManager[None]:
        return keep_typing(lambda: self._connected().channel(place).typing(), _TYPING_SECONDS)

    def _connected(self) -> Sender:
        client = self._client
        if self._sender is None or client is None or client.user is None or client.is_closed():
            raise PlatformError("Discord is not connected.")
        return self._sender

    async def _run(self, host: Host) -> None:
        try:
            await self._listen(host, read_content=True)
        except discord.PrivilegedIntentsRequired:
            log.warning(errors.INTENT_OFF)
            await self._listen(host, read_content=False)

    async def _listen(self, host: Host, *, read_content: bool) -> None:
        client = await reach(
            "Discord", errors.NETWORK_ADVICE, lambda: self._log_in(host, read_content)
        )
        connection = asyncio.create_task(client.connect())
        ended = asyncio.Event()
        connection.add_done_callback(lambda _: ended.set())
        try:
            await run_until(ended, self._announce(host, client))
            await connection
        except (*errors.FAILURES, AttributeError) as error:
            if isinstance(error, discord.PrivilegedIntentsRequired) and read_content:
                raise
            if isinstance(error, AttributeError) and client.identified.is_set():
                raise
            raise _gateway_failure(error) from None
        finally:
            connection.cancel()
            # Closing too, because the library's handshake can swallow a cancellation.
            await self._disconnect()
            await asyncio.wait([connection])

    async def _announce(self, host: Host, client: Client) -> None:
        async with asyncio.timeout(_READY_SECONDS):
            await client.identified.wait()
        await host.connected(self.platform)
        await slash.register(client, host.commands)

    async def _log_in(self, host: Host, read_content: bool) -> Client:
        # A client that failed cannot be used again.
        await self._disconnect()
        self._client = client = Client(host, self._gateway_url, read_content=read_content)
        self._sender = Sender(client, host)
        client.receiving = self._receiving
        if not self._token.strip().isprintable():
            raise PlatformError(errors.BAD_TOKEN)
        try:
            await client.login(self._token)
            if self._api_url and not self._gateway_url:
                client.gateway_url = (await client.http.request(Route("GET", "/gateway/bot")))[
                    "url"
                ]
        except discord.LoginFailure:
            raise PlatformError(errors.BAD_TOKEN) from None
        except errors.FAILURES as error:
            raise UnreachableError(errors.describe(error)) from None
        except (KeyError, TypeError, ValueError):
            raise UnreachableError("the answer is not Discord's") from None
        return client

    async def _disconnect(self) -> None:
        if self._client:
            # Shielded, so that an interrupted close is finished by the next call.
            await asyncio.shield(self._client.close())
            self._client = None


def _gateway_failure(error: Exception) -> PlatformError:
    if isinstance(error, discord.ConnectionClosed) and error.code == _AUTHENTICATION_FAILED:
        return PlatformError(errors.BAD_TOKEN)
    # The library trips over its own missing socket when the gateway hangs up before greeting.
    cause = "it hung up" if isinstance(error, AttributeError) else errors.describe(error)
    return PlatformError(f"Discord's gateway failed ({cause}). {errors.NETWORK_ADVICE}")
