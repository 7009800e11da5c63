"""`emorag recall` and `emorag emotion`: look at the pipeline without changing anything."""

from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import (
    CharacterId,
    Json,
    emit,
    find_character,
    input_lines,
    operator_over,
    with_engine,
)
from emorag.core.errors import InputError

if TYPE_CHECKING:
    from emorag.core.engine import Engine
    from emorag.core.memory.query import Recollection

app = typer.Typer()


@app.command()
def recall(
    character_id: CharacterId,
    strategy: Annotated[str | None, typer.Option(metavar="S", help="How to rank.")] = None,
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many.")] = 10,
    user: Annotated[str, typer.Option(metavar="NAME", help="Who is speaking.")] = "",
    dialogue: Annotated[
        bool,
        typer.Option(
            "--dialogue",
            help="Each line is a scene: a JSON array of objects with speaker and text.",
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Rank a character's canon for each line of standard input."""
    from emorag.core.actions.memory.recalling import recall_canon
    from emorag.core.memory.ranking.strategies import strategy_named

    async def work(engine: "Engine") -> None:
        name = strategy_named(strategy or engine.defaults.strategy)
        caller = await operator_over(engine, character_id)
        character = await find_character(engine, caller, character_id)
        async for line in input_lines():
            said = _scene(line, user) if dialogue else [(user, line)]
            text = said[-1][1]
            recalled = await recall_canon(engine, caller, character, said, name, k)
            ranked = [each for each in recalled if not each.hit.follows]
            later = recalled[len(ranked) :]
            record = {
                "query": text,
                "strategy": name,
                "memories": list(map(_record, ranked)),
                "later": list(map(_record, later)),
            }
            rows = [*map(_row, ranked), *["  Said later:"] * bool(later), *map(_row, later)]
            emit(as_json, record, "\n".join([text, *rows]))

    with_engine(work)


def _scene(line: str, user: str) -> list[tuple[str, str]]:
    """Each speaker and text. A line with no speaker is the user's."""
    from pydantic import BaseModel, TypeAdapter, ValidationError

    class Spoken(BaseModel):
        speaker: str | None = None
        text: str

    try:
        said = TypeAdapter(list[Spoken]).validate_json(line)
    except ValidationError:
        said = []
    if not (said and said[-1].text.strip()):
        raise InputError(
            "With --dialogue, each line must be a scene that ends in a message, such as {example}",
            example='[{"speaker": "Mara", "text": "Hello."}]',
        )
    return [(each.speaker or user, each.text) for each in said if each.text.strip()]


def _record(recollection: "Recollection") -> dict[str, object]:
    from emorag.core.emotion.vector import by_name

    stored, hit = recollection.stored, recollection.hit
    return {
        "source_id": stored.memory.source_id,
        "text": "\n".join(filter(None, (stored.memory.text, stored.memory.reply))),
        "passage": recollection.passage,
        "speaker": stored.memory.speaker,
        "date": stored.memory.date,
        "semantic_distance": hit.semantic_distance,
        "emotion_distance": hit.emotion_distance,
        "signals": hit.signals,
        "grounds": hit.grounds,
        "emotions": by_name(stored.encoding.emotion),
    }


def _row(recollection: "Recollection") -> str:
    from emorag.core.emotion.vector import describe
    from emorag.core.text.words import excerpt

    stored, hit = recollection.stored, recollection.hit
    text = excerpt(recollection.passage or stored.memory.spoken, 100)
    return (
        f"  s {hit.semantic_distance:.2f}  e {hit.emotion_distance:.2f}  "
        f"{text} ({describe(stored.encoding.emotion)})"
    )


@app.command()
def emotion(
    rater: Annotated[
        str | None, typer.Option(metavar="NAME", help="local, llm or negotiated.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score the eight emotions, 1 to 10, for each line of standard input."""
    from emorag.core.emotion.rater import Utterance
    from emorag.core.emotion.vector import by_name

    async def work(engine: "Engine") -> None:
        name = (rater or engine.defaults.rater).lower()
        if name not in engine.raters:
            raise InputError(
                f"There is no rater {name!r}. Choose from: {', '.join(engine.raters)}."
            )
        async for text in input_lines():
            (rating,) = await engine.raters[name].rate([Utterance(text)])
            scores = by_name(rating.scores)
            line = "  ".join(f"{emotion} {score:.1f}" for emotion, score in scores.items())
            emit(as_json, {**scores, "rater": rating.rater}, line)

    with_engine(work, any_embedder=True)
