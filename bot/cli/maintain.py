"""`emorag doctor` and `emorag reindex`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import Json, emit, execute, progress_bar, with_engine
from emorag.core.errors import InputError

if TYPE_CHECKING:
    from emorag.bot.engine import Engine
    from emorag.bot.settings import Settings

app = typer.Typer()


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check the settings, database, models and tokens, and print the invite links."""
    from emorag.bot.checkup import examine

    async def work(settings: "Settings") -> None:
        healthy = True
        async for finding in examine(settings):
            mark = "ok" if finding.ok else "FAIL" if finding.fatal else "note"
            emit(as_json, asdict(finding), f"{mark:<5}{finding.subject}: {finding.detail}")
            healthy &= mark != "FAIL"
        if not healthy:
            raise typer.Exit(1)

    execute(work)


@app.command()
def reindex(
    emotions: Annotated[
        bool, typer.Option("--emotions", help="Also have the model rate every memory not yet so.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Move all memories to EMORAG_EMBEDDER. If interrupted, run it again."""
    from emorag.core.memory import reindex as reindexing
    from emorag.core.storage import memories

    async def work(engine: "Engine") -> None:
        settings = engine.settings
        if emotions and settings.rater != "llm":
            raise InputError("--emotions needs EMORAG_RATER=llm.")
        with progress_bar("Embedding") as progress:
            count = await reindexing.reindex(engine.database, engine.encoder, progress)
        if emotions:
            await rate_with_model(engine, await memories.ids_not_rated_by(engine.database, "llm"))
        summary = f"Embedded {count} memories. The database uses {settings.embedder}."
        emit(as_json, {"embedder": settings.embedder, "memories": count}, summary)

    with_engine(work, any_embedder=True)


async def rate_with_model(engine: "Engine", memory_ids: Sequence[int]) -> None:
    """Does nothing unless the operator chose the `llm` rater."""
    from emorag.core.emotion.llm import LLM
    from emorag.core.emotion.rerating import rerate

    if engine.settings.rater == LLM:
        with progress_bar("Rating emotions") as progress:
            for done, memory_id in enumerate(memory_ids, start=1):
                await rerate(engine.database, engine.raters[LLM], memory_id)
                progress(done, len(memory_ids))
