"""`emorag sentiment`: polarity settled by negotiation, and how well that works."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import Json, emit, input_lines, progress_bar, with_engine
from emorag.core.errors import InputError, ModelError
from emorag.core.text.language import say_count

if TYPE_CHECKING:
    from emorag.core.emotion.negotiation.negotiator import Negotiator
    from emorag.core.emotion.negotiation.outcome import Outcome
    from emorag.core.emotion.negotiation.task import Example
    from emorag.core.engine import Engine

app = typer.Typer()


@app.command()
def sentiment(
    examples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labelled texts to demonstrate with.")
    ] = None,
    demonstrations: Annotated[
        int | None, typer.Option(min=0, max=16, metavar="K", help="How many each prompt shows.")
    ] = None,
    transcript: Annotated[bool, typer.Option("--transcript", help="Show every turn.")] = False,
    evaluate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Measure accuracy on labelled texts.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Evaluate only the first N.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Have models negotiate whether each line of standard input is positive or negative."""
    from emorag.core.emotion.negotiation.demonstrations import DEFAULT_COUNT, Demonstrations
    from emorag.core.emotion.negotiation.labelled_file import read_labelled
    from emorag.core.emotion.negotiation.negotiator import Negotiator
    from emorag.core.emotion.negotiation.task import SENTIMENT

    async def work(engine: "Engine") -> None:
        if limit and not evaluate:
            raise InputError("--limit needs --evaluate FILE.")
        own = await asyncio.to_thread(read_labelled, examples) if examples else None
        items = await asyncio.to_thread(read_labelled, evaluate) if evaluate else None
        count = DEFAULT_COUNT if demonstrations is None else demonstrations
        source = Demonstrations(engine.database, engine.encoder.embedder, SENTIMENT, own, count)
        with progress_bar("Embedding the examples") as progress:
            await source.index(progress)
        negotiator = Negotiator(source, engine.defaults.negotiation_turns)
        if items is None:
            await _label_lines(engine, negotiator, transcript, as_json)
        else:
            await _evaluate(engine, negotiator, items[:limit], as_json)

    with_engine(work, any_embedder=True)


async def _label_lines(
    engine: "Engine", negotiator: "Negotiator", transcript: bool, as_json: bool
) -> None:
    from emorag.core.emotion.rater import Utterance

    outages: set[str | None] = set()
    async for text in input_lines():
        case = await negotiator.case(Utterance(text))
        outcome = await negotiator.settle(case, engine.negotiators)
        outages.add(outcome.outage)
        record = {
            "text": text,
            "label": outcome.label,
            "resolved": outcome.resolved,
            "basis": outcome.basis,
            "calls": outcome.calls,
            "transcript": outcome.transcript,
        }
        emit(as_json, record, _describe(outcome, transcript))
    if outages and None not in outages:
        raise ModelError(outages.pop())


def _describe(outcome: "Outcome", transcript: bool) -> str:
    lines = [outcome.label or "unknown"]
    if not outcome.resolved:
        lines[0] += f" (unresolved: {outcome.basis})"
    for turn in outcome.transcript if transcript else ():
        lines.append(f"  Round {turn['round']}, {turn['role']} ({turn['model']}):")
        lines += [f"    {line}" for line in turn["answer"].splitlines()]
        if turn["error"]:
            lines.append(f"    [{turn['error']}]")
    return "\n".join(lines)


async def _evaluate(
    engine: "Engine", negotiator: "Negotiator", items: list["Example"], as_json: bool
) -> None:
    from emorag.core.emotion.negotiation.evaluation import evaluate

    models = engine.negotiators
    with progress_bar("Negotiating") as progress:
        tallies = await evaluate(negotiator, models, items, progress)
    if not as_json:
        texts = say_count("1 text", "{count} texts", len(items))
        print(f"{texts}; {', '.join(model.name for model in models)}")
        print(f"{'mode':<16}  accuracy  calls/item  unresolved  no label  reasoning calls")
    for mode, tally in tallies.items():
        accuracy, calls = tally.correct / tally.items, tally.calls / tally.items
        record = {
            "mode": mode,
            "items": tally.items,
            "accuracy": accuracy,
            "calls_per_item": calls,
            "unresolved": tally.unresolved,
            "unlabelled": tally.unlabelled,
            "reasoning_calls": len(tally.demonstrations),
        }
        row = (
            f"{mode:<16}{accuracy:>10.3f}{calls:>12.2f}{tally.unresolved:>12}"
            f"{tally.unlabelled:>10}{len(tally.demonstrations):>17}"
        )
        emit(as_json, record, row)
    if not as_json:
        print("An unresolved text is scored by its best guess; one with no label counts as wrong.")
        print("Reasoning calls come on top, once for the whole run, and are then cached.")
    if len(models) < 3:
        typer.echo("To measure three models, list three in EMORAG_NEGOTIATORS.", err=True)
