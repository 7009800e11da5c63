"""Runs the chat commands in web chat, and completes one that is being typed."""

import asyncio
import base64
import mimetypes
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from aiohttp import web

from emorag.bot.commands import manual
from emorag.bot.commands.arguments import next_option
from emorag.bot.commands.chat import Change, Compose, Confide, Undo
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.table import COMMANDS, dispatch
from emorag.bot.mail.adapter import Adapter
from emorag.bot.mail.messages import Attachment, File, Invocation, Reply
from emorag.bot.web.answers import Event
from emorag.bot.web.call import Call as WebCall
from emorag.bot.web.site import Site
from emorag.bot.web.story import story
from emorag.bot.words.failures import apology
from emorag.core.actions.account import logins
from emorag.core.actions.caller import Caller
from emorag.core.actions.play import retry, waiting
from emorag.core.conversation.reply.live import Watcher
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.text.words import fold

_COMMAND = re.compile(r"/(?!/)(\S*)(\s*)(.*)", re.DOTALL)
_MOST_VALUES = 25
_DOWNLOAD = "application/octet-stream"


@dataclass(frozen=True)
class Typed:
    command: Command
    arguments: str


@dataclass(frozen=True)
class Suggestion:
    text: str
    """All that the message box then holds."""
    label: str
    about: str


def read(text: str) -> Typed | str:
    """A command, or else what is said. Whatever starts with one slash is never said."""
    if not (parts := _COMMAND.fullmatch(text)):
        return text.removeprefix("/")
    name, arguments = parts[1].lower(), parts[3]
    if (command := COMMANDS.get(name)) is None:
        raise InputError(
            "{refusal} To send text that starts with a slash, type two slashes.",
            refusal=manual.unknown(name, COMMANDS).words,
        )
    if not command.in_web_chat:
        raise InputError("/{name} is for Discord and Telegram, and does nothing here.", name=name)
    return arguments if command.speaks else Typed(command, arguments)


def to_type(text: str, whispered_to: str = "") -> str:
    """What to put in the message box, so that sending it says the text in the same way again."""
    if text and whispered_to:
        return f"/whisper {whispered_to} {text}"
    return f"/{text}" if text.startswith("/") else text


@dataclass(frozen=True)
class _Page:
    """It is drawn from the stored story, so a change needs only to be stored."""

    site: Site
    watcher: Watcher
    respond: Callable[[Reply], Awaitable[None]]

    @property
    def adapters(self) -> Mapping[str, Adapter]:
        return self.site.adapters

    async def require_can_post(self) -> None:
        pass

    async def play(self, compose: Compose, confide: Confide | None, previews: bool) -> None:
        await waiting.play_out(self.site.engine, await compose(self.watcher), self.watcher)

    async def go_on(self, caller: Caller, reply_id: int | None, confide: Confide) -> None:
        await retry.extend(self.site.engine, caller, reply_id, self.watcher)

    async def restate(self, change: Change, confide: Confide) -> None:
        async with change:
            pass

    async def take_back(self, undo: Undo) -> None:
        await undo(None)

    async def send_dm(self, text: str, files: Sequence[File]) -> None:
        await self.respond(Reply(text, tuple(files)))


async def run(
    call: WebCall, caller: Caller, typed: Typed, request_id: str, watcher: Watcher
) -> str:
    """It raises only if nothing was done, since the text then goes back to be sent again."""
    site, engine, command, place = call.site, call.engine, typed.command, caller.place

    async def respond(reply: Reply) -> None:
        await waiting.note_done(engine, request_id)
        if reply.text or reply.files:
            await call.answer.send(await asyncio.to_thread(_as_event, command, reply))

    used = Invocation(
        id=request_id,
        place=place,
        sender=caller.person,
        name=command.name,
        arguments=typed.arguments,
        is_admin=caller.is_platform_admin,
        respond=respond,
        attachment=await _attachment(command, call.fields.files("files")),
        has_owner_login=caller.has_owner_login,
    )
    slow = site.one_at_a_time(f"turns slow {place.community}")
    try:
        async with slow if command.is_slow(used) else site.taking_turns(place):
            if not await waiting.is_answered(engine, request_id):
                await dispatch(Call(engine, used, _Page(site, watcher, respond), None))
    except Exception as error:
        if not await waiting.is_answered(engine, request_id):
            raise
        await respond(Reply(apology(error)))
    await waiting.note_done(engine, request_id)
    # Erasing one's data ends the log-in too.
    if not await logins.own(engine, caller):
        await call.answer.send({"logged_out": True})
    return ""


def _as_event(command: Command, reply: Reply) -> Event:
    """Files travel inside the answer, and are kept nowhere."""
    files = [
        {
            "name": each.name,
            "type": (each.picture and mimetypes.guess_type(each.name)[0]) or _DOWNLOAD,
            "data": base64.b64encode(each.data).decode(),
        }
        for each in reply.files
    ]
    return {"answer": {"command": f"/{command.name}", "html": story(reply.text), "files": files}}


async def _attachment(command: Command, uploads: Sequence[web.FileField]) -> Attachment | None:
    if not uploads:
        return None
    if not command.takes_a_file:
        raise InputError("/{name} takes no file. Remove it first.", name=command.name)
    if uploads[1:]:
        raise InputError("/{name} takes one file at a time.", name=command.name)
    data = await asyncio.to_thread(uploads[0].file.read)

    async def given() -> bytes:
        return data

    return Attachment(uploads[0].filename, len(data), given)


async def complete(
    engine: Engine, caller: Caller, text: str
) -> tuple[Command | None, list[Suggestion]]:
    """The command, once its name is whole, and the ways in which the last word may go on."""
    if not (parts := _COMMAND.fullmatch(text)):
        return None, []
    name, gap, arguments = parts[1].lower(), parts[2], parts[3]
    offered = {name: each for name, each in COMMANDS.items() if each.in_web_chat}
    if not gap:
        fitting = [each for each in offered.values() if name in each.name]
        fitting.sort(key=lambda each: (each.name != name, not each.name.startswith(name)))
        return None, [Suggestion(f"/{e.name} ", f"/{e.name}", str(e.summary)) for e in fitting]
    if (command := offered.get(name)) is None:
        return None, []
    word = re.split(r"\s", arguments)[-1]
    if (option := next_option(command, arguments.removesuffix(word))) is None:
        return command, []
    values = [(each, "") for each in option.choices]
    values += await option.suggest(engine, caller) if option.suggest else []
    found = [
        Suggestion(f"{text.removesuffix(word)}{value} ", value, label)
        for value, label in values
        if fold(word) in fold(f"{value} {label}")
    ]
    return command, found[:_MOST_VALUES]
