"""The gateway connection, which hands Discord's events to the host."""

import asyncio
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Any, cast
from urllib.parse import urlsplit

import aiohttp
import discord
from cachetools import LRUCache

from emorag.bot.adapters.discord import buttons, events, network
from emorag.bot.adapters.discord.buttons import Press
from emorag.bot.adapters.discord.catch_up import CatchUp
from emorag.bot.adapters.discord.errors import FAILURES, describe
from emorag.bot.adapters.discord.intake import Intake
from emorag.bot.adapters.discord.proxies import Proxies
from emorag.bot.adapters.discord.rooms import Rooms
from emorag.bot.adapters.discord.slash import SlashCall
from emorag.bot.adapters.tasks import UnreachableError
from emorag.bot.mail.adapter import Host
from emorag.core.places.place import Place

# The bot has no voice, so the library's warnings about missing voice packages would only mislead.
discord.VoiceClient.warn_nacl = False
discord.VoiceClient.warn_dave = False


class Client(discord.Client):
    def __init__(
        self,
        host: Host,
        gateway_url: str | None,
        *,
        read_content: bool,
        shard_id: int | None = None,
        shard_count: int | None = None,
    ) -> None:
        super().__init__(
            shard_id=shard_id,
            shard_count=shard_count,
            intents=discord.Intents(guilds=True, messages=True, message_content=read_content),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            connector=network.Connector(),
        )
        self.gateway_url = gateway_url
        self.identified = asyncio.Event()
        self.intake = Intake()
        self._host = host
        self._proxies = Proxies(self, host)
        self._catch_up = CatchUp(self, host, self.intake, self._proxies)
        self._rooms = Rooms(self, host)
        self._edit_times: LRUCache[int, datetime | None] = LRUCache(2000)
        # The library has no setting for a gateway proxy, and resumes wherever READY points.
        self._open_socket = self.http.ws_connect
        self.http.ws_connect = self._open_gateway  # type: ignore[method-assign]
        # The library's own events come seconds late after connecting, behind the first messages.
        self._parse_guild = self._connection.parsers["GUILD_CREATE"]
        self._connection.parsers["GUILD_CREATE"] = self._guild_created

    async def listen(self) -> None:
        await self.intake.insist(self._catch_up.load)
        saving = asyncio.create_task(self._catch_up.keep_saving())
        try:
            await self.connect()
        finally:
            saving.cancel()
            await self.intake.close()
            await asyncio.wait([saving])

    async def _open_gateway(
        self, url: str, *, compress: int = 0
    ) -> aiohttp.ClientWebSocketResponse:
        if self.gateway_url:
            url = urlsplit(self.gateway_url)._replace(query=urlsplit(url).query).geturl()
        try:
            return await self._open_socket(url, compress=compress)
        except FAILURES as error:
            # The library's own reconnecting works only once there has been a connection.
            if self.identified.is_set():
                raise
            raise UnreachableError(f"its gateway: {describe(error)}") from None

    async def stop_receiving(self) -> None:
        """Returns once the events that already arrived are with the host."""
        self.intake.receiving = False
        await self._catch_up.finish()

    async def on_connect(self) -> None:
        self._catch_up.new_session()
        self.identified.set()

    async def on_message(self, message: discord.Message) -> None:
        server = events.server_of(message)
        self._catch_up.heard(server, message.channel.id, message.id)
        if line := events.incoming(self, message):
            self._proxies.note(line)
            receive = partial(self._proxies.receive, line)
            await self.intake.pass_on(server, line.place.conversation, receive)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        if result := events.late_result(self, message):
            receive = partial(self._host.receive, result)
            await self.intake.pass_on(event.guild_id, result.place.conversation, receive)
        line = events.edit(self, message)
        # A preview or a pin that follows an edit repeats the edit's time.
        if line and self._edit_times.get(message.id) != message.edited_at:
            self._edit_times[message.id] = message.edited_at
            self._proxies.note_edit(line)
            edited = partial(self._host.edited, line)
            await self.intake.pass_on(event.guild_id, line.place.conversation, edited)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(event.guild_id, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event.guild_id, event.channel_id, sorted(event.message_ids))

    async def _deleted(self, server: int | None, channel_id: int, ids: Iterable[int]) -> None:
        here = events.key(channel_id)
        gone = list(map(events.key, ids))
        for message_id in gone:
            self._proxies.note_deletion(here, message_id)
        calls = (partial(self._proxies.deleted, here, message_id) for message_id in gone)
        await self.intake.pass_on(server, here, *calls)

    def _guild_created(self, data: Any) -> None:
        self._parse_guild(data)
        if not data.get("unavailable") and (guild := self.get_guild(int(data["id"]))):
            self.dispatch("guild_arrived", guild)

    async def on_guild_arrived(self, guild: discord.Guild) -> None:
        self.intake.do_first(guild.id, partial(self._host.membership, events.key(guild.id), True))
        self._update_rooms(guild)
        self._catch_up.came_back(guild)

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._catch_up.went_away(guild)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        # A message that is still waiting would be taken for a sign that the bot is back.
        await self.intake.flush()
        if self.get_guild(guild.id) is None:
            self._rooms.forget(guild.id)
            left = partial(self._host.membership, events.key(guild.id), False)
            self.intake.do_first(guild.id, left)

    async def _on_change(self, changed: discord.abc.GuildChannel | discord.Role, *_: Any) -> None:
        self._update_rooms(changed.guild)

    on_guild_channel_create = on_guild_channel_update = on_guild_channel_delete = _on_change
    on_guild_role_update = on_guild_role_delete = _on_change

    def _update_rooms(self, guild: discord.Guild) -> None:
        self.intake.do_first(guild.id, partial(self._rooms.update, guild))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if not self.intake.receiving or interaction.channel is None:
            return
        sender = events.person(interaction.user)
        place = events.locate(self, interaction.guild_id, interaction.channel, sender)
        if interaction.type is discord.InteractionType.autocomplete:
            await SlashCall(self._host, interaction, place).complete()
            return
        self._catch_up.heard(interaction.guild_id, interaction.channel.id, interaction.id)
        if interaction.type is discord.InteractionType.application_command:
            await self._run(SlashCall(self._host, interaction, place), interaction.guild_id, place)
        elif interaction.type is discord.InteractionType.component:
            data = cast("dict[str, Any]", interaction.data)
            if command := buttons.read(data["custom_id"]):
                press = Press(self._host, interaction, place, *command)
                await self._run(press, interaction.guild_id, place)

    async def _run(self, call: SlashCall, server: int | None, place: Place) -> None:
        # Discord allows three seconds, so the acknowledgement cannot wait in the queue.
        deferred = asyncio.create_task(call.defer())
        try:
            async with self.intake.turn(server, place.conversation):
                if not await deferred:
                    return
                done = await self.intake.insist(partial(self._host.invoke, call.invocation()))
            if done is not None:
                await asyncio.shield(done)
        finally:
            await call.finish()
