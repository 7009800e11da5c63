"""`emorag run` and `emorag chat`."""

import asyncio
import logging
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import User, terminal_person, with_engine

if TYPE_CHECKING:
    from emorag.bot.engine import Engine

log = logging.getLogger(__name__)
app = typer.Typer()

_DEFAULT_USER = "Player"
_ADD_A_TOKEN = "To serve Discord or Telegram, put DISCORD_TOKEN or TELEGRAM_TOKEN in .env."


@app.command()
def run() -> None:
    """Serve each platform that has a token. With none, chat in the terminal."""
    from emorag.bot.app import build_adapters
    from emorag.bot.logs import configure_logging
    from emorag.bot.service import prepare, serve

    async def work(engine: "Engine") -> None:
        adapters = build_adapters(engine.settings)
        if not adapters:
            log.warning("No bot token is set, so this is a terminal chat. %s", _ADD_A_TOKEN)
            await _chat(engine, None, _DEFAULT_USER)
            return
        configure_logging(engine.settings, service=True)
        if not (engine.settings.owners or engine.settings.allow):
            log.warning("Nobody is let in. Message the bot, and put your id in EMORAG_OWNERS.")
        await prepare(engine)
        await serve(engine, adapters)

    with_engine(work)


@app.command()
def chat(
    character: Annotated[str | None, typer.Argument(metavar="[ID]", help="Who to talk to.")] = None,
    user: User = _DEFAULT_USER,
) -> None:
    """Chat in the terminal. Piped input is one message or /command per line."""
    with_engine(lambda engine: _chat(engine, character, user))


async def _chat(engine: "Engine", typed: str | None, user: str) -> None:
    from emorag.bot.adapters.terminal import TerminalAdapter, terminal_place
    from emorag.bot.router import Router
    from emorag.bot.service import prepare
    from emorag.bot.venue import CHARACTER, Venue

    await prepare(engine)
    person = terminal_person(user)
    character = await engine.cast.named(person.id, typed) if typed else None
    place = terminal_place(person, character.id if character else None)
    if character:
        await (await Venue.at(engine, place)).choose(CHARACTER, character.id)
    terminal = TerminalAdapter(person, place, engine.settings.home / "files")
    router = Router(engine, [terminal])
    background = asyncio.create_task(engine.worker.serve())
    try:
        await terminal.serve(router)
        await engine.worker.drain()
        await router.settled()
    finally:
        background.cancel()
        await router.abandon()
        await asyncio.wait([background])
    if router.turns.failed and not router.turns.answered:
        raise typer.Exit(1)
