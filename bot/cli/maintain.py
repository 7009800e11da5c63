"""`emorag doctor` and `emorag reindex`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import Json, emit, operator, progress_bars, run_with, with_engine
from emorag.core.errors import EmoragError
from emorag.core.text.language import say_count

if TYPE_CHECKING:
    from emorag.bot.settings import Settings
    from emorag.core.engine import Engine

app = typer.Typer()


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check all that `run` needs, from the settings to the tokens, and print the invite links."""
    from emorag.bot.cli.doctor import examine, examine_sources
    from emorag.bot.logs import redact
    from emorag.bot.mail.adapter import Finding
    from emorag.bot.settings import load_settings
    from emorag.bot.settings.sources import read_sources

    failures: list[Finding] = []

    def show(finding: Finding) -> None:
        mark = "ok" if finding.ok else "FAIL" if finding.fatal else "note"
        emit(as_json, asdict(finding), f"{mark:<5}{finding.subject}: {finding.detail}")
        if mark == "FAIL":
            failures.append(finding)

    async def work(settings: "Settings") -> None:
        async for finding in examine(settings):
            show(replace(finding, detail=redact(finding.detail, settings.secrets)))

    sources = read_sources()
    for finding in examine_sources(sources):
        show(finding)
    try:
        settings = load_settings(sources)
    except EmoragError as error:
        show(Finding("Settings", False, str(error)))
        raise
    if not failures:
        show(Finding("Settings", True, "valid"))
    run_with(settings, work)
    if failures:
        raise EmoragError(say_count("1 check failed.", "{count} checks failed.", len(failures)))


@app.command()
def reindex(
    emotions: Annotated[
        bool, typer.Option("--emotions", help="Also have the model rate every memory not yet so.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Move all memories to EMORAG_EMBEDDER. If interrupted, run it again."""
    from emorag.core.actions.admin import maintenance

    async def work(engine: "Engine") -> None:
        with progress_bars() as bar:
            embedding, rating = bar("Embedding"), bar("Rating emotions") if emotions else None
            count = await maintenance.reindex(engine, operator(), embedding, rating)
        embedder = engine.defaults.embedder
        memories = say_count("1 memory", "{count} memories", count)
        summary = f"Embedded {memories}. The database uses {embedder}."
        emit(as_json, {"embedder": embedder, "memories": count}, summary)

    with_engine(work, any_embedder=True)
