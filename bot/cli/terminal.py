"""A chat in the terminal, with the background work that it brings."""

import asyncio

import typer

from emorag.bot.adapters.terminal import TerminalAdapter, terminal_place
from emorag.bot.cli.shell import terminal_person
from emorag.bot.control import Control
from emorag.bot.mail.router import Router
from emorag.bot.settings import Settings
from emorag.core.actions.admin.settings import change_cast
from emorag.core.actions.caller import Caller
from emorag.core.actions.cast import characters
from emorag.core.engine import Engine
from emorag.core.memory.reencoding import ADD_PASSAGES


async def open_terminal(
    engine: Engine, settings: Settings, typed: str | None, user: str
) -> TerminalAdapter:
    person = terminal_person(user)
    place = terminal_place(person)
    if typed:
        character = await characters.find(engine, Caller(person, place), typed)
        place = terminal_place(person, character.id)
        await change_cast(engine, Caller(person, place), "switch", character.id)
    return TerminalAdapter(person, place, settings.home / "files")


async def chat_in(
    terminal: TerminalAdapter, engine: Engine, settings: Settings, control: Control
) -> None:
    """Until the input ends, or the services are to start again."""

    async def stop_when_told() -> None:
        await control.halt.wait()
        await terminal.stop_receiving()

    router = Router(engine, [terminal], settings)
    chores = [asyncio.create_task(each) for each in (engine.worker.serve(), stop_when_told())]
    try:
        await terminal.serve(router)
        if control.halt.is_set() or (control.has_web_app and not terminal.was_used):
            return
        # Indexing old memories can take minutes, and goes on at the next start.
        await engine.worker.drain(
            *(kind for kind in engine.worker.handlers if kind != ADD_PASSAGES)
        )
        await router.settled()
    finally:
        for chore in chores:
            chore.cancel()
        await router.abandon()
        await asyncio.wait(chores)
    if router.inbox.failed and not router.inbox.answered:
        raise typer.Exit(1)
