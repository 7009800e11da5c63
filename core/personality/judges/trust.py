"""Checks that a judge can tell plainly high answers from plainly low ones."""

import json
import random
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import Any

from emorag.core.personality.judges.judge import Exchange, Judge
from emorag.core.personality.questionnaire import BFI, Dimension, Questionnaire
from emorag.core.personality.questionnaires import built_in

# A coin passes this less than once in 400 tries on 16 answers, and once in 700 on 20.
MIN_SHARE_RIGHT = 0.85
MIN_PROBES = 16
# The least distance from low answers to high ones, as a share of the scale.
MIN_GAP = 0.15


@cache
def _rows() -> list[dict[str, Any]]:
    """Model-written and model-labelled."""
    lines = (files(__package__) / "probes.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def probes(dimension_key: str, language: str) -> list[tuple[Exchange, bool]]:
    """Answers, each with whether it is high; none for a dimension that is not one of ours."""
    found = []
    for row in _rows():
        if row["dimension"] == dimension_key:
            question, answer = row["zh" if language == "zh" else "en"]
            found.append((Exchange(question, answer, row["keyed_high"]), row["high"]))
    # Another order for each dimension, so that a judge cannot pass by position.
    random.Random(dimension_key).shuffle(found)
    return found


async def distrust(judge: Judge, questionnaire: Questionnaire, language: str) -> str | None:
    """What is wrong with the judge and the cure, or None. Raises `ModelError`."""
    for dimension in questionnaire.dimensions:
        if reason := judge.cannot_judge(dimension, language):
            return reason
    language = language if language == "zh" else "en"
    right = total = missing = 0
    blind = []
    for dimension in _tested(questionnaire):
        exchanges, truths = zip(*probes(dimension.key, language), strict=True)
        scores: list[float | None] = []
        for start in range(0, len(exchanges), judge.batch_size):
            batch = list(exchanges[start : start + judge.batch_size])
            scores += await judge.score(dimension, batch, language)
        # Each is how far the score lies on the true side of the midpoint.
        margins = [
            (score - dimension.midpoint) / dimension.span * (1 if high else -1)
            for score, high in zip(scores, truths, strict=True)
            if score is not None
        ]
        total += len(scores)
        missing += len(scores) - len(margins)
        right += sum(margin > 0 for margin in margins)
        if not margins or 2 * fmean(margins) < MIN_GAP:
            blind.append(dimension.key)
    if right < MIN_SHARE_RIGHT * total:
        fault = f"was right on only {right} of {total} clearly high or low test answers"
        fault += f" and gave no score for {missing}" if missing else ""
    elif blind:
        fault = f"could not tell clearly high answers from clearly low ones on {', '.join(blind)}"
    else:
        return None
    other = "" if judge.calls_per_batch == 0 else " or to `entailment`"
    return f"The judge {judge.name} {fault}; set EMORAG_JUDGE to a stronger chat model{other}."


def _tested(questionnaire: Questionnaire) -> list[Dimension]:
    """The Big Five stand in for foreign dimensions, and fill a set too small to rule out luck."""
    known = [dimension for dimension in questionnaire.dimensions if probes(dimension.key, "en")]
    enough = sum(len(probes(dimension.key, "en")) for dimension in known) >= MIN_PROBES
    if enough and len(known) == len(questionnaire.dimensions):
        return known
    return list(dict.fromkeys([*known, *built_in(BFI).dimensions]))
