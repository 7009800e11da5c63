"""The bot's webhooks in one channel.

A message can name its avatar only by URL, so each character gets a webhook with the picture
uploaded. Nothing is stored: after a restart they are recognised by their owner and name.
"""

import asyncio
import base64
import logging
import re
import time
from functools import partial
from types import SimpleNamespace
from typing import Any, cast

import aiohttp
import discord

from emorag.bot.adapters.discord.errors import FAILURES, describe
from emorag.bot.mail.adapter import Host
from emorag.bot.mail.messages import Speaker

log = logging.getLogger(__name__)

PAUSE_SECONDS = 300.0
_CAP = 15
# One place is for the shared webhook, and one is left for other programs.
_RESERVED = 2
_SHARED = "emorag (shared)"
_MAX_NAME = 80
_BANNED = re.compile(r"(?i)c(?=lyde)|d(?=iscord)|`(?=``)")
_LOOKALIKES = str.maketrans("@#:", "\uff20\uff03\uff1a")
_HAIR_SPACE = "\u200a"


def legal_name(name: str) -> str:
    name = " ".join("".join(char if char.isprintable() else " " for char in name).split())
    name = _BANNED.sub(rf"\g<0>{_HAIR_SPACE}", name).translate(_LOOKALIKES)
    if name.lower() in ("everyone", "here"):
        name += "."
    return name[:_MAX_NAME].strip() or "Character"


class Webhooks:
    def __init__(self, client: discord.Client, host: Host, channel_id: int) -> None:
        self._client = client
        self._host = host
        self._channel_id = channel_id
        self._own: dict[int, discord.Webhook] = {}
        self._taken = 0
        self._faces: dict[int, str] = {}
        """For each webhook, the key of the speaker whose avatar it has."""
        self._paused_until = 0.0
        self._lock = asyncio.Lock()

    async def for_speaker(self, speaker: Speaker) -> discord.Webhook | None:
        """None where the character has to do with a label."""
        name = legal_name(speaker.name)
        async with self._lock:
            hook = self._named(name) or (self._named(_SHARED) if self._crowded else None)
            if hook is None and not self._paused:
                try:
                    hook = await self._obtain(name, speaker)
                except FAILURES as error:
                    self.pause(describe(error))
            if hook and hook.name == name and self._faces.get(hook.id) != speaker.key:
                await self._update_avatar(hook, speaker)
            return hook

    async def find(self, webhook_id: int) -> discord.Webhook | None:
        async with self._lock:
            if webhook_id not in self._own and not self._paused:
                try:
                    await self._list()
                except (discord.Forbidden, discord.NotFound) as error:
                    self.pause(describe(error))
            return self._own.get(webhook_id)

    def forget(self, hook: discord.Webhook) -> None:
        self._own.pop(hook.id, None)
        self._faces.pop(hook.id, None)

    def pause(self, cause: str) -> None:
        """Discord bans addresses that keep making requests which it refuses."""
        # Said once, as it stays true until someone grants the permission.
        log.log(
            logging.DEBUG if self._paused_until else logging.INFO,
            "Characters in discord:%s get a label instead of a name and avatar (%s). "
            "They need the Manage Webhooks permission and room for a webhook.",
            self._channel_id,
            cause,
        )
        self._paused_until = time.monotonic() + PAUSE_SECONDS

    @property
    def _paused(self) -> bool:
        return time.monotonic() < self._paused_until

    @property
    def _crowded(self) -> bool:
        return self._taken >= _CAP - _RESERVED

    def _named(self, name: str) -> discord.Webhook | None:
        return discord.utils.get(self._own.values(), name=name)

    async def _obtain(self, name: str, speaker: Speaker) -> discord.Webhook | None:
        await self._list()
        if hook := self._named(name) or (self._named(_SHARED) if self._crowded else None):
            return hook
        if self._taken >= _CAP:
            self.pause("the channel has too many webhooks")
            return None
        picture = None if self._crowded else await self._host.avatar(speaker)
        avatar = f"data:image/png;base64,{base64.b64encode(picture).decode()}" if picture else None
        data = await self._client.http.create_webhook(
            self._channel_id, name=_SHARED if self._crowded else name, avatar=cast("Any", avatar)
        )
        hook = self._adopt(data)
        self._own[hook.id], self._faces[hook.id] = hook, speaker.key
        self._taken += 1
        return hook

    async def _list(self) -> None:
        listed = await self._client.http.channel_webhooks(self._channel_id)
        self._taken = len(listed)
        hooks = map(self._adopt, listed)
        self._own = {h.id: h for h in hooks if h.token and h.user == self._client.user}

    def _adopt(self, data: Any) -> discord.Webhook:
        hook = discord.Webhook.from_state(data, self._client._connection)
        # The library repeats a request after a server error. Webhooks have no nonce, so that can
        # post twice; failing the request before the library sees the status prevents it.
        once = partial(hook.session.request, raise_for_status=_fail_on_server_error)
        hook.session = cast("aiohttp.ClientSession", SimpleNamespace(request=once))
        return hook

    async def _update_avatar(self, hook: discord.Webhook, speaker: Speaker) -> None:
        picture = await self._host.avatar(speaker)
        try:
            await hook.edit(avatar=picture, prefer_auth=False)
        except (*FAILURES, ValueError) as error:
            log.warning("Could not update a character's avatar: %s", describe(error))
        self._faces[hook.id] = speaker.key


async def _fail_on_server_error(response: aiohttp.ClientResponse) -> None:
    if response.status >= 500:
        response.release()
        raise discord.DiscordServerError(response, "")
