"""The paper's experiment: how true to its labels each strategy keeps a character."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from emorag.core.errors import ModelError
from emorag.core.memory.scope import CANON
from emorag.core.personality.assessor import Assessor
from emorag.core.personality.interview import Sitting
from emorag.core.personality.labels import Label, Metrics, measure
from emorag.core.personality.results import Reading, Result


@dataclass(frozen=True)
class Cell:
    sitting: Sitting
    labels: Mapping[str, Label]


async def finished(assessor: Assessor, cell: Cell) -> Result | None:
    """A stored profile that still holds, which is what lets an experiment resume."""
    for run in await assessor.stored(cell.sitting, CANON):
        usable = run.result and run.result.readings and run.baseline_id is None
        if usable and not await assessor.canon_grew(run):
            return run.result
    return None


async def run_experiment(
    assessor: Assessor, cells: Sequence[Cell]
) -> dict[tuple[str, str], Metrics | None]:
    """Metrics by questionnaire and strategy."""
    cases: dict[tuple[str, str], list[tuple[Sequence[Reading], Mapping[str, Label]]]] = {}
    for cell in cells:
        result = await finished(assessor, cell) or (await assessor.profile(cell.sitting)).result
        if result is None or result.distrust:
            raise ModelError(result.distrust if result else "The assessment did not finish.")
        key = (cell.sitting.questionnaire.name, cell.sitting.strategy)
        cases.setdefault(key, []).append((result.readings, cell.labels))
    return {key: measure(some) for key, some in cases.items()}
