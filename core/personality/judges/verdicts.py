"""Reads a chat model's verdicts on a batch of answers."""

from typing import Any

from emorag.core.models import answers
from emorag.core.personality.questionnaire import Dimension

# Models that round both percentages may miss 100 by one.
_ROUNDING = 1


def parse_verdicts(reply: str, dimension: Dimension, count: int) -> dict[int, float | None]:
    """Scores by answer number, from 1. None is "no evidence"; a malformed verdict is left out."""
    found = [item for item in answers.objects(reply) if "score" in item or "number" in item]
    if not found:
        found = [item for item in answers.objects(reply) if _letters(dimension) & item.keys()][:1]
    numbers = range(1, count + 1)
    if any("number" in item for item in found):
        pairs = [(answers.number(item.get("number"), 1, count), item) for item in found]
    elif len(found) == count:
        pairs = list(zip(numbers, found, strict=True))
    elif len(found) == 1 and _is_overall(reply):
        pairs = [(number, found[0]) for number in numbers]
    else:
        return {}
    verdicts: dict[int, float | None] = {}
    for number in numbers:
        given = [item for place, item in pairs if place == number]
        scores = {_score(item, dimension) for item in given}
        if len(scores) == 1 and (None not in scores or all(map(_abstains, given))):
            verdicts[number] = scores.pop()
    return verdicts


def _is_overall(reply: str) -> bool:
    """A lone entry in a list of verdicts is about one answer, and we cannot tell which."""
    return not any(isinstance(item.get("verdicts"), list) for item in answers.objects(reply))


def _abstains(verdict: dict[str, Any]) -> bool:
    return "score" in verdict and str(verdict["score"]).lower() in ("none", "null")


def _letters(dimension: Dimension) -> set[str]:
    return set(dimension.key.lower().split("/")) if is_percentage(dimension) else set()


def is_percentage(dimension: Dimension) -> bool:
    return dimension.is_axis and (dimension.lowest, dimension.highest) == (0, 100)


def _score(verdict: dict[str, Any], dimension: Dimension) -> float | None:
    value = verdict.get("score", verdict)
    if not isinstance(value, dict):
        return answers.number(value, dimension.lowest, dimension.highest)
    shares = {str(key).strip().lower(): answers.number(v, 0, 100) for key, v in value.items()}
    letter, _, opposite = dimension.key.lower().partition("/")
    first, second = shares.get(letter), shares.get(opposite)
    if not is_percentage(dimension) or first is None or second is None:
        return None
    return first if abs(first + second - 100) <= _ROUNDING else None
