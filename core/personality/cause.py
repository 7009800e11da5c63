"""Finds the memories behind a drift, and tests them by asking again without them."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from statistics import fmean

from emorag.core.personality.drift import by_item, mean_score
from emorag.core.personality.results import Answer, Cause, verdicts

# Each trial leaves out this many of the likeliest memories, until the shift is mostly gone.
TRIAL_SIZES = (1, 3, 8, 20)
_ENOUGH = 0.8


def suspects(
    answers: Sequence[Answer],
    baseline: Mapping[str, float],
    shift: float,
    is_new: Callable[[int], bool],
) -> list[int]:
    """New memories, by how high they were recalled for answers that moved and not for the rest."""
    blame: defaultdict[int, float] = defaultdict(float)
    for answer in answers:
        if answer.score is not None and answer.item in baseline:
            moved = (answer.score - baseline[answer.item]) / shift - 0.5
            for rank, memory in enumerate(filter(is_new, answer.recalled)):
                blame[memory] += moved / (1 + rank / 2)
    return sorted((memory for memory in blame if blame[memory] > 0), key=lambda m: (-blame[m], m))


async def find_cause(
    before: list[Answer],
    after: list[Answer],
    shift: float,
    is_new: Callable[[int], bool],
    ask_without: Callable[[int, Sequence[int]], Awaitable[list[Answer]]],
) -> Cause | None:
    baseline = {item: mean_score(some) for item, some in by_item(verdicts(before)).items()}
    best: Cause | None = None
    left_out: list[int] = []
    # Once some are left out, others of their kind come up in their place.
    latest = after
    for trial, size in enumerate(TRIAL_SIZES, start=1):
        more = suspects(latest, baseline, shift, is_new)[: size - len(left_out)]
        if not more:
            break
        left_out += more
        latest = await ask_without(trial, left_out)
        remaining = [
            mean_score(some) - baseline[item]
            for item, some in by_item(verdicts(latest)).items()
            if item in baseline
        ]
        share = min(max(1 - fmean(remaining) / shift, 0), 1) if remaining else 0
        if best is None or share > best.share:
            best = Cause(tuple(left_out), share)
        if share >= _ENOUGH:
            break
    return best
