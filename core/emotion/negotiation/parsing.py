"""Reads a decision from JSON, labelled lines or a plain sentence, and never guesses one."""

import re

from emorag.core.emotion.negotiation.outcome import Stance
from emorag.core.emotion.negotiation.task import Task
from emorag.core.emotion.vector import HIGHEST, LOWEST
from emorag.core.models import answers
from emorag.core.text.words import excerpt

REASON_CHARACTERS = 240
_LONGEST_ANSWER = 4000
_DECISION, _REASON, _ATTITUDE = "decision", "reason", "attitude"
# For each field, the names that models give it, the most telling first.
_NAMES = {
    _DECISION: ("decision", "label", "verdict", "sentiment", "polarity", "emotion", "answer"),
    _REASON: ("reason", "reasoning", "explanation", "rationale", "analysis", "why"),
    _ATTITUDE: ("agree", "agrees", "agreement", "attitude"),
}
_ANY_NAME = "|".join([*(name for names in _NAMES.values() for name in names), "scores"])
_FIELD = re.compile(
    rf"(?:\b(?:final|my|own|dominant) )?(?<![a-z])({_ANY_NAME})[*_ ]{{0,4}}[:：=]", re.I
)
_CLAUSE_END = re.compile(r"[.,;:!(\n]| - |\b(?:but|because)\b")
_NEGATION = re.compile(r"not|no|non|never|neither|nor|hardly|cannot|without|than|whether|\w+n't")
_YES = re.compile(r"\W*(?:yes\b|(?:i )?agreed?\b|true\W*$)", re.I)
# "No doubt about it" is no objection.
_NO = re.compile(r"\W*(?:no\b(?! \w)|(?:i )?(?:disagree|do not agree|don't agree)|false\W*$)", re.I)
_SCORE = re.compile(r"\b([a-z]+)[*_\"' :=]{1,6}(\d+(?:\.\d+)?)\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n")


def read_stance(
    task: Task, answer: str, proposed: str | None = None, truncated: bool = False
) -> Stance | None:
    """`proposed` is the label under review, which gives a bare yes or no its meaning."""
    answer = answer[:_LONGEST_ANSWER].replace("’", "'")
    fields = _fields(answer)
    if _DECISION in fields:
        label = _only_label(task, _CLAUSE_END.split(fields[_DECISION])[0])
        label = label or _only_label(task, fields[_DECISION])
    elif truncated:
        # What was cut off may have begun with "but".
        return None
    else:
        label = _implied(task, answer, fields.get(_ATTITUDE, answer), proposed)
    if label is None:
        return None
    reason = excerpt(fields.get(_REASON, answer), REASON_CHARACTERS)
    return Stance(label, reason, _scores(task, answer))


def read_reason(answer: str) -> str:
    """The first sentence of a model's reasoning for a demonstration."""
    reason = _fields(answer[:_LONGEST_ANSWER]).get(_REASON, answer)
    return excerpt(_SENTENCE_END.split(reason.strip())[0], REASON_CHARACTERS)


def _fields(answer: str) -> dict[str, str]:
    _, *parts = _FIELD.split(answer)
    given = {
        name.lower(): value.strip("*_ \t\r\n").partition("\n")[0]
        for name, value in zip(parts[::2], parts[1::2], strict=True)
    }
    if "{" in answer:
        for item in answers.objects(answer):
            given |= {key: str(value) for key, value in item.items() if value is not None}
    return {
        field: values[0]
        for field, names in _NAMES.items()
        if (values := [given[name] for name in names if given.get(name)])
    }


def _implied(task: Task, answer: str, attitude: str, proposed: str | None) -> str | None:
    """Without a stated decision, the attitude and the labels named must point the same way."""
    affirmed, denied = _mentions(task, answer)
    if proposed and _YES.match(attitude):
        return proposed if affirmed <= {proposed} and proposed not in denied else None
    if proposed and _NO.match(attitude):
        affirmed = (affirmed or set(task.labels)) - {proposed}
    return affirmed.pop() if len(affirmed) == 1 and not affirmed & denied else None


def _only_label(task: Task, text: str) -> str | None:
    affirmed, denied = _mentions(task, text)
    return affirmed.pop() if len(affirmed) == 1 and not affirmed & denied else None


def _mentions(task: Task, text: str) -> tuple[set[str], set[str]]:
    """The labels that the text affirms, and those that follow a negation in their clause."""
    affirmed: set[str] = set()
    denied: set[str] = set()
    for clause in _CLAUSE_END.split(text.lower()):
        found = affirmed
        for word in re.findall(r"[a-z]+(?:'t)?", clause):
            if _NEGATION.fullmatch(word):
                found = denied
            elif (label := task.synonyms.get(word, word)) in task.labels:
                found.add(label)
    return affirmed, denied


def _scores(task: Task, answer: str) -> dict[str, float]:
    found = {
        task.synonyms.get(name, name): score
        for name, value in _SCORE.findall(answer.lower())
        if (score := answers.number(value, LOWEST, HIGHEST)) is not None
    }
    return {name: found[name] for name in task.scales} if found.keys() >= set(task.scales) else {}
