"""Runs the chat commands in web chat, and completes one that is being typed."""

import asyncio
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
from emorag.bot.web.site import Site
from emorag.bot.words.failures import apology
from emorag.core.actions.caller import Caller, require_member
from emorag.core.actions.play import turns
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.text.words import fold

_COMMAND = re.compile(r"/(?!/)(\S*)(\s*)(.*)", re.DOTALL)
_MOST_VALUES = 25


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


@dataclass(frozen=True)
class _Page:
    """It is drawn from the stored story, so a change needs only to be stored."""

    site: Site
    on_reply: turns.OnReply
    respond: Callable[[Reply], Awaitable[None]]

    @property
    def adapters(self) -> Mapping[str, Adapter]:
        return self.site.adapters

    async def require_can_post(self) -> None:
        pass

    async def play(self, compose: Compose, confide: Confide | None, previews: bool) -> None:
        await turns.commit(self.site.engine, await compose(self.on_reply))

    async def restate(self, change: Change, confide: Confide) -> None:
        async with change:
            pass

    async def take_back(self, undo: Undo) -> None:
        await undo(None)

    async def send_dm(self, text: str, files: Sequence[File]) -> None:
        await self.respond(Reply(text, tuple(files)))


async def run(
    site: Site,
    caller: Caller,
    typed: Typed,
    request_id: str,
    uploads: Sequence[web.FileField],
    show: Callable[[Reply], Awaitable[None]],
    on_reply: turns.OnReply,
) -> None:
    """It raises only if nothing was done, since the text then goes back to be sent again."""
    command, place, has_answered = typed.command, caller.place, False

    async def respond(reply: Reply) -> None:
        nonlocal has_answered
        has_answered = True
        if reply.text or reply.files:
            await show(reply)

    used = Invocation(
        id=request_id,
        place=place,
        sender=caller.person,
        name=command.name,
        arguments=typed.arguments,
        is_admin=caller.is_platform_admin,
        respond=respond,
        attachment=await _attachment(command, uploads),
        has_owner_login=caller.has_owner_login,
    )
    slow = site.one_at_a_time(f"turns slow {place.community}")
    try:
        async with slow if command.is_slow(used) else site.taking_turns(place):
            if not command.for_all:
                await require_member(site.engine, caller)
            await dispatch(Call(site.engine, used, _Page(site, on_reply, respond), None))
    except Exception as error:
        if not has_answered:
            raise
        await show(Reply(apology(error)))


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
