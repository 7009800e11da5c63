"""Handing each kind of update to the host."""

import asyncio
import logging
from dataclasses import replace
from typing import Any

from telegram import Bot, CallbackQuery, Chat, Message

from emorag.bot.adapters.telegram import commands, events
from emorag.bot.adapters.telegram.press import Press
from emorag.bot.adapters.telegram.rights import Rights, is_present
from emorag.bot.adapters.telegram.sending import Sender
from emorag.bot.mail.adapter import Host
from emorag.core.errors import StorageError

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, host: Host, bot: Bot, sender: Sender, rights: Rights) -> None:
        self._rights = rights
        self._host = host
        self._bot = bot
        self._sender = sender
        self._spinners: set[asyncio.Task[None]] = set()

    async def handle(self, update: dict[str, Any]) -> None:
        """Raises only `StorageError`: any other failure would repeat, and block later updates."""
        try:
            await self._route(update)
        except StorageError:
            raise
        except Exception:
            log.exception("Skipped Telegram update %s", update.get("update_id"))

    async def _route(self, update: dict[str, Any]) -> None:
        if data := update.get("message"):
            await self._message(Message.de_json(data, self._bot))
        elif data := update.get("edited_message"):
            await self._edit(Message.de_json(data, self._bot))
        elif data := update.get("callback_query"):
            await self._press(
                Press(self._bot, self._rights, CallbackQuery.de_json(data, self._bot))
            )
        elif data := update.get("my_chat_member"):
            await self._membership(data)

    async def close(self) -> None:
        for spinner in self._spinners:
            spinner.cancel()
        await asyncio.gather(*self._spinners, return_exceptions=True)

    async def _message(self, message: Message) -> None:
        if message.migrate_to_chat_id:
            await self._sender.note_move(message.chat_id, message.migrate_to_chat_id)
        if message.migrate_from_chat_id:
            await self._sender.note_move(message.migrate_from_chat_id, message.chat_id)
        line = events.incoming(message, self._bot.bot)
        command = None if line and line.from_bot else events.command(message)
        if line is None or (command and not self._is_ours(command, line.place.private)):
            # The notice that the bot was removed may be the last thing that it hears.
            if message.left_chat_member != self._bot.bot:
                await self._note_presence(message.chat_id, message.chat.type, True)
        elif command is None:
            await self._host.receive(line)
        else:
            invocation = commands.invocation(
                self._bot, self._sender, self._rights, message, line, command
            )
            await self._host.invoke(invocation)

    async def _edit(self, message: Message) -> None:
        # A reaction can arrive as an edit of a message that was never edited.
        if message.edit_date is None:
            return
        # A caption can be edited away, but a live location is "edited" whenever it moves.
        line = events.incoming(message, self._bot.bot, allow_blank=message.location is None)
        if line is None:
            return
        command = events.command(message)
        if command is None:
            await self._host.edited(line)
        elif command.name == "say" and self._is_ours(command, line.place.private):
            await self._host.edited(replace(line, text=command.arguments, addressed=True))

    async def _press(self, press: Press) -> None:
        invocation = press.invocation()
        done = await self._host.invoke(invocation) if invocation else None
        spinner = asyncio.create_task(press.finish(done))
        self._spinners.add(spinner)
        spinner.add_done_callback(self._spinners.discard)

    async def _membership(self, change: dict[str, Any]) -> None:
        chat = change["chat"]
        self._rights.forget(chat["id"])
        await self._note_presence(chat["id"], chat["type"], is_present(change["new_chat_member"]))

    async def _note_presence(self, chat: int, kind: str, present: bool) -> None:
        # Leaving the shell of a group that moved is not leaving the group.
        if kind in (Chat.GROUP, Chat.SUPERGROUP) and self._sender.current(chat) == chat:
            await self._host.membership(f"telegram:{chat}", present)

    def _is_ours(self, command: events.Command, private: bool) -> bool:
        return commands.is_ours(command, self._bot.username, self._host.commands, private)
