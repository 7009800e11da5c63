"""Posting, editing and deleting, as the bot or through a character's webhook."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import discord
from cachetools import LRUCache

from emorag.bot.adapters.discord import buttons, errors, events, rendering, voice_notes
from emorag.bot.adapters.discord.webhooks import Webhooks, legal_name
from emorag.bot.mail.adapter import Host, UndeliverableError
from emorag.bot.mail.messages import Outgoing, Speaker
from emorag.core.places.place import Place

ECHO_SECONDS = 3.0
_SEARCHED = 1000
_UNKNOWN_CHANNEL, _UNKNOWN_MESSAGE, _UNKNOWN_WEBHOOK = 10003, 10008, 10015
_REPLY_NEEDS_HISTORY = 160002
_NO_PINGS = discord.AllowedMentions.none()

T = TypeVar("T")


class Sender:
    """Its methods raise the library's errors."""

    def __init__(self, client: discord.Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._channels: dict[str, Webhooks] = {}
        self._posted_by: LRUCache[int, int | None] = LRUCache(2000)
        """For recent messages, the webhook's id, or None for the bot itself."""

    def channel(self, place: Place) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(events.snowflake(place.conversation))

    async def open_dm(self, user_id: int) -> int:
        return (await self._client.create_dm(discord.Object(user_id))).id

    async def send(self, place: Place, message: Outgoing) -> int:
        if message.voice is None:
            return await _face_if_allowed(partial(self._send_text, place), message)
        reply_to = events.snowflake(message.reply_to) if message.reply_to else None
        channel_id = self.channel(place).id
        sent = await voice_notes.post(
            self._client, channel_id, message.voice, _nonce(message), reply_to
        )
        self._posted_by[sent] = None
        return sent

    async def _send_text(self, place: Place, message: Outgoing) -> int:
        sent = None
        if message.speaker and not place.private:
            sent = await self._send_as(message.speaker, place, message)
        sent = sent or await self._send_plainly(place, message)
        self._posted_by[sent.id] = sent.webhook_id
        return sent.id

    async def find(self, place: Place, message: Outgoing, since: float) -> list[int]:
        """History does not show nonces, so a message is known by its poster and its words."""
        plain = rendering.render(message.text, message.speaker).split()
        voiced = [rendering.render(message.text).split()]
        if not self._client.intents.message_content:
            voiced.append([])
        name = legal_name(message.speaker.name) if message.speaker else None

        def matches(seen: discord.Message) -> bool:
            if message.voice:
                names = [each.filename for each in seen.attachments]
                return seen.author == self._client.user and names == [voice_notes.FILE_NAME]
            if seen.author == self._client.user:
                return seen.content.split() == plain
            own = events.is_own(self._client, seen)
            return own and seen.author.name == name and seen.content.split() in voiced

        after = datetime.fromtimestamp(since, UTC)
        history = self.channel(place).history(limit=_SEARCHED, after=after)
        try:
            return [seen.id async for seen in history if matches(seen)]
        except (discord.Forbidden, discord.NotFound):
            return []

    async def edit(self, place: Place, message_id: int, message: Outgoing) -> None:
        await _face_if_allowed(partial(self._edit, place, message_id), message)

    async def _edit(self, place: Place, message_id: int, message: Outgoing) -> None:
        shown: dict[str, Any] = {
            "view": buttons.view(message.buttons),
            "embeds": rendering.embeds(message),
            "attachments": rendering.uploads_of(message),
            "allowed_mentions": _NO_PINGS,
        }
        webhook_id = await self._poster(place, message_id) if message.speaker else None
        if webhook_id is None:
            target = self.channel(place).get_partial_message(message_id)
            text = rendering.render(message.text, message.speaker)
            await target.edit(content=text, **shown)
            return
        hooks = self._webhooks(place)
        if (hook := await hooks.find(webhook_id)) is None:
            raise UndeliverableError("The webhook that posted the Discord message is gone.")
        try:
            await hook.edit_message(
                message_id, content=rendering.render(message.text), thread=_thread(place), **shown
            )
        except discord.HTTPException as error:
            if _is_dead(error):
                hooks.forget(hook)
            raise

    async def delete(self, place: Place, message_id: int) -> None:
        try:
            if not await self._delete_by_webhook(place, message_id):
                await self.channel(place).get_partial_message(message_id).delete()
        except discord.NotFound:
            return

    async def _delete_by_webhook(self, place: Place, message_id: int) -> bool:
        hooks, webhook_id = self._webhooks(place), await self._poster(place, message_id)
        if webhook_id is None or (hook := await hooks.find(webhook_id)) is None:
            return False
        try:
            await hook.delete_message(message_id, thread=_thread(place))
        except discord.HTTPException as error:
            if not _is_dead(error):
                raise
            hooks.forget(hook)
            return False
        return True

    def _webhooks(self, place: Place) -> Webhooks:
        channel = place.parent or place.conversation
        if channel not in self._channels:
            self._channels[channel] = Webhooks(self._client, self._host, events.snowflake(channel))
        return self._channels[channel]

    async def _poster(self, place: Place, message_id: int) -> int | None:
        if place.private:
            return None
        if message_id not in self._posted_by:
            found = await self.channel(place).fetch_message(message_id)
            self._posted_by[message_id] = found.webhook_id
        return self._posted_by[message_id]

    async def _send_as(
        self, speaker: Speaker, place: Place, message: Outgoing
    ) -> discord.Message | None:
        """None if nothing was posted, and an ordinary message has to do."""
        hooks = self._webhooks(place)
        for may_replace in (True, False):
            if (hook := await hooks.for_speaker(speaker)) is None:
                break
            try:
                return await self._execute(hook, legal_name(speaker.name), place, message)
            except discord.HTTPException as error:
                if error.status == 429 or error.status >= 500:
                    raise
                if error.status == 400 or error.code == _UNKNOWN_CHANNEL:
                    break
                hooks.forget(hook)
                if not (may_replace and error.code == _UNKNOWN_WEBHOOK):
                    hooks.pause(errors.describe(error))
                    break
        return None

    async def _execute(
        self, hook: discord.Webhook, name: str, place: Place, message: Outgoing
    ) -> discord.Message:
        text, channel_id = rendering.render(message.text), events.snowflake(place.conversation)

        def is_echo(seen: discord.Message) -> bool:
            ours = (seen.webhook_id, seen.channel.id) == (hook.id, channel_id)
            return ours and seen.content in (text, "") and seen.id not in self._posted_by

        echo = asyncio.create_task(self._client.wait_for("message", check=is_echo))
        try:
            return await hook.send(
                text,
                username=name,
                embeds=rendering.embeds(message),
                files=rendering.uploads_of(message),
                view=buttons.view(message.buttons),
                thread=_thread(place),
                allowed_mentions=_NO_PINGS,
                wait=True,
            )
        except errors.FAILURES as error:
            # Only the answer may have been lost. The gateway tells, and spares a second post.
            if not (isinstance(error, discord.HTTPException) and error.status < 500):
                await asyncio.wait([echo], timeout=ECHO_SECONDS)
                if echo.done():
                    return echo.result()
            raise
        finally:
            echo.cancel()

    async def _send_plainly(self, place: Place, message: Outgoing) -> discord.Message:
        channel = self.channel(place)
        post = partial(
            channel.send,
            rendering.render(message.text, message.speaker),
            nonce=_nonce(message),
            embeds=rendering.embeds(message),
            view=buttons.view(message.buttons),
            allowed_mentions=_NO_PINGS,
        )
        if message.reply_to:
            reference = discord.MessageReference(
                message_id=events.snowflake(message.reply_to),
                channel_id=channel.id,
                fail_if_not_exists=False,
            )
            try:
                return await post(reference=reference, files=rendering.uploads_of(message))
            except discord.HTTPException as error:
                if error.status != 400 and error.code != _REPLY_NEEDS_HISTORY:
                    raise
        return await post(files=rendering.uploads_of(message))


async def _face_if_allowed(request: Callable[[Outgoing], Awaitable[T]], message: Outgoing) -> T:
    """The bot may be allowed to write in a channel, and not to upload or embed there."""
    try:
        return await request(message)
    except discord.HTTPException as error:
        if message.face is None or error.status not in (400, 403):
            raise
    return await request(replace(message, face=None))


def _nonce(message: Outgoing) -> str:
    """Discord drops a repeated nonce, which may be 25 characters long at most."""
    return hashlib.sha256(message.key.encode()).hexdigest()[:24]


def _thread(place: Place) -> Any:
    if place.parent is None:
        return discord.utils.MISSING
    return discord.Object(events.snowflake(place.conversation))


def _is_dead(error: discord.HTTPException) -> bool:
    """Whether the webhook itself is gone, and not just the message or its thread."""
    return error.status in (401, 404) and error.code not in (_UNKNOWN_CHANNEL, _UNKNOWN_MESSAGE)
