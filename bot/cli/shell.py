"""What every command shares: settings, logging, input, output and one-line errors."""

import asyncio
import io
import itertools
import json
import math
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from emorag.bot.markup import printable
from emorag.core.errors import EmoragError, InputError
from emorag.core.memory.scope import Person, Place
from emorag.core.progress import Progress

if TYPE_CHECKING:
    from emorag.bot.engine import Engine
    from emorag.bot.settings import Settings
    from emorag.core.cast.character import Character

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per line.")]
CharacterId = Annotated[str, typer.Argument(metavar="ID", help="The character's id.")]
Community = Annotated[
    str | None, typer.Option(metavar="ID", help="A server or group, such as discord:123.")
]
User = Annotated[str, typer.Option(metavar="NAME", help="Who you are in the terminal.")]


def community_place(community: str | None) -> Place | None:
    from emorag.bot.settings import PLATFORM_ID

    if community is None:
        return None
    if not PLATFORM_ID.fullmatch(community):
        raise InputError("Give the community as discord:123 or telegram:-100123.")
    return Place(community, community)


def terminal_person(user: str) -> Person:
    from emorag.core.text import tidy_name

    name = tidy_name(user)
    return Person(f"terminal:{quote(name.casefold(), safe='')}", name)


def execute(work: Callable[["Settings"], Awaitable[None]]) -> None:
    from emorag.bot.logs import configure_logging, redact
    from emorag.bot.settings import load_settings

    secrets: list[str] = []

    async def configured() -> None:
        settings = load_settings()
        secrets.extend(settings.secrets)
        configure_logging(settings, service=False)
        await work(settings)

    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8")):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding=encoding, errors="replace")
    try:
        asyncio.run(configured())
    except EmoragError as error:
        typer.echo(f"Error: {redact(str(error), secrets)}", err=True)
        raise typer.Exit(1) from None


def with_engine(work: Callable[["Engine"], Awaitable[None]], any_embedder: bool = False) -> None:
    from emorag.bot.app import open_engine

    async def opened(settings: "Settings") -> None:
        async with open_engine(settings, any_embedder) as engine:
            await work(engine)

    execute(opened)


async def find_character(engine: "Engine", typed: str, community: str | None = None) -> "Character":
    """Installs bundled characters only if the one that is asked for may be among them."""
    from emorag.core.cast.bundled import install_bundled
    from emorag.core.cast.character import EVERYWHERE

    wanted = typed.strip().lower()
    await install_bundled(engine.database, engine.importer, only=[wanted])
    if not await engine.cast.with_id(community or EVERYWHERE, wanted):
        await install_bundled(engine.database, engine.importer)
    return await engine.cast.named(community or EVERYWHERE, typed)


async def input_lines() -> AsyncIterator[str]:
    """Standard input's lines as they come, without the empty ones."""
    while line := await asyncio.to_thread(sys.stdin.readline):
        if text := line.replace("\0", "").strip():
            yield text


def emit(as_json: bool, record: Mapping[str, object], text: str) -> None:
    print(json.dumps(record, ensure_ascii=False) if as_json else printable(text), flush=True)


def counter(progress: Progress, expected: int) -> Callable[[], None]:
    """Counts one step a call. Past the expected total, the total grows by as much again."""
    steps = itertools.count(1)

    def step() -> None:
        done, size = next(steps), max(expected, 1)
        progress(done, math.ceil(done / size) * size)

    return step


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line at each tenth of a long task."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    tenths = 0
    with Bar(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)

        def report(done: int, total: int) -> None:
            nonlocal tenths
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and done < total and done * 10 // total != tenths:
                tenths = done * 10 // total
                typer.echo(f"{label}: {done} of {total}", err=True)

        yield report
