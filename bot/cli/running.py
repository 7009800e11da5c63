"""What `emorag run` starts. New settings restart all but the database and the web app."""

import gc
import logging
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack

import typer

from emorag.bot.adapters.terminal import TerminalAdapter
from emorag.bot.app import build_adapters, engine_on, open_database
from emorag.bot.cli.shell import DEFAULT_USER, operator
from emorag.bot.cli.terminal import chat_in, open_terminal
from emorag.bot.control import Control
from emorag.bot.logs import configure_logging
from emorag.bot.mail.adapter import Adapter
from emorag.bot.serve import prepare, serve
from emorag.bot.settings import Settings
from emorag.bot.web.own_address import refuse_own_address
from emorag.bot.web.server import serving_web
from emorag.bot.words.results import login_link
from emorag.core.actions.account import logins
from emorag.core.engine import Engine

log = logging.getLogger(__name__)


async def run_services(settings: Settings) -> None:
    await refuse_own_address(settings)
    control = Control()
    async with open_database(settings) as database, AsyncExitStack() as current:
        engine = await current.enter_async_context(engine_on(database, settings))
        adapters = await _prepare(engine, settings, service=False)
        terminal = None if adapters else await open_terminal(engine, settings, None, DEFAULT_USER)
        if terminal:
            where = "on the web app's Set-up page, or " if settings.web_port else ""
            log.warning(
                "No bot token is set, so this is a terminal chat. To serve Discord or Telegram, "
                "give a token %sas DISCORD_TOKEN or TELEGRAM_TOKEN in .env.",
                where,
            )
        async with serving_web(engine, adapters, settings, control) as site:
            if site:
                control.has_web_app = True
                await _announce(engine, site.address)
            while True:
                terminal = await _attend(engine, adapters, settings, control, terminal)
                if not (site and control.next_settings):
                    return
                settings, old = control.next_settings, engine
                async with current.pop_all():
                    engine = await current.enter_async_context(engine_on(database, settings))
                    adapters = await _prepare(engine, settings, service=terminal is None)
                    site.use(engine, adapters, settings)
                    # A reply in the web chat may still be coming from the old model.
                    await old.traffic.give_way()
                # The old banks and models can be large, and `serve` would freeze them for good.
                del old
                gc.unfreeze()
                gc.collect()
                log.info("The new settings are in effect.")
                control.restarted()


async def _prepare(engine: Engine, settings: Settings, service: bool) -> list[Adapter]:
    adapters = build_adapters(settings)
    configure_logging(settings, service or bool(adapters))
    if adapters and not (engine.owners or settings.allow):
        how = (
            "Get a code on the web app's Set-up page. Or message"
            if settings.web_port
            else "Message"
        )
        log.warning("Nobody is let in. %s the bot, and put your id in EMORAG_OWNERS.", how)
    await prepare(engine, settings)
    return adapters


async def _attend(
    engine: Engine,
    adapters: Sequence[Adapter],
    settings: Settings,
    control: Control,
    terminal: TerminalAdapter | None,
) -> TerminalAdapter | None:
    """Returns the terminal, if the chat there is to go on after a restart."""
    if terminal and adapters and terminal.was_used:
        log.warning("The bot has a token now, so the terminal chat is over. Ctrl+C stops the bot.")
    elif terminal and not adapters:
        await chat_in(terminal, engine, settings, control)
        # A service has no input, and goes on for the web app's sake.
        if control.halt.is_set() or terminal.was_used or not control.has_web_app:
            return terminal
        configure_logging(settings, service=True)
    await serve(engine, adapters, settings, control)
    return None


async def _announce(engine: Engine, address: str) -> None:
    """Only a terminal gets a link that logs in. Anything else may be a log, which others read."""
    if sys.stderr.isatty():
        link = login_link(address, await logins.make_link(engine, operator(), as_owner=True))
        typer.echo(f"Open the web app as its owner: {link}", err=True)
    else:
        typer.echo(f"The web app is at {address}. To log in, run: emorag login", err=True)
