"""Measures what each part of the method adds, and what it costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from emorag.core.emotion.negotiation.meters import Shared
from emorag.core.emotion.negotiation.negotiator import Case, Negotiator
from emorag.core.emotion.negotiation.outcome import Outcome, Round, conclude
from emorag.core.emotion.negotiation.task import Example
from emorag.core.emotion.rater import Utterance
from emorag.core.errors import ModelError
from emorag.core.models.chat import ChatModel
from emorag.core.progress import Progress, silent


@dataclass
class Tally:
    items: int = 0
    correct: int = 0
    """An unresolved item is scored by its best guess, and one without a label is wrong."""
    unresolved: int = 0
    unlabelled: int = 0
    calls: int = 0
    """One for each turn, whether or not another mode had already paid for its answer."""
    demonstrations: set[tuple[str, str]] = field(default_factory=set)
    """Each costs one more call, once, when its reasoning is not yet cached."""

    def add(self, case: Case, outcome: Outcome, truth: str) -> None:
        self.items += 1
        self.correct += outcome.label == truth
        self.unresolved += not outcome.resolved
        self.unlabelled += outcome.label is None
        self.calls += len(outcome.turns)
        self.demonstrations |= {(t.model, e.text) for t in outcome.turns for e in case.examples}


async def evaluate(
    negotiator: Negotiator,
    models: Sequence[ChatModel],
    items: Sequence[Example],
    progress: Progress = silent,
) -> dict[str, Tally]:
    """Raises `ModelError` if the first item reaches no model, rather than measure an outage."""
    tallies: dict[str, Tally] = {}
    for done, item in enumerate(items, start=1):
        case = await negotiator.case(Utterance(item.text), held_out=True)
        outcomes = await _every_mode(negotiator, case, models)
        if done == 1 and all(outages := [outcome.outage for outcome in outcomes.values()]):
            raise ModelError(outages[0])
        for mode, outcome in outcomes.items():
            tallies.setdefault(mode, Tally()).add(case, outcome, item.label)
        progress(done, len(items))
    return tallies


async def _every_mode(
    negotiator: Negotiator, case: Case, models: Sequence[ChatModel]
) -> dict[str, Outcome]:
    shared = {model: Shared(model) for model in models}
    panel = [shared[model] for model in models]
    first, second = panel[:2]
    alone = await negotiator.turn(case, first)
    label = alone.stance.label if alone.stance else None
    outcomes = {
        "single model": Outcome(label, label is not None, "alone", (Round((alone,)),)),
        "self-negotiation": conclude([await negotiator.round(case, first, first)]),
        "one direction": conclude([await negotiator.round(case, first, second)]),
        "role swap": await negotiator.settle(case, panel[:2]),
    }
    if len(panel) > 2:
        outcomes["three models"] = await negotiator.settle(case, panel)
    return outcomes
