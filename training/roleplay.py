"""Expands the model-written, model-labelled role-play lines of roleplay.toml."""

import math
import tomllib
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

from emorag.core.emotion.vector import EMOTIONS
from training.corpora import Line

SOURCE = "roleplay"

_GRADES = {"mild": 1.0, "clear": 2.0, "strong": 3.0}
# Emotions that often come with another, and so are not marked absent on its lines.
_COMPANIONS = {
    "disgust": ("anger",),
    "anger": ("disgust",),
    "anticipation": ("joy",),
}
_NEGATION_MAY_SHOW = {
    "joy": ("sadness", "anger"),
    "acceptance": ("fear", "anger", "disgust"),
    "anticipation": ("sadness",),
}


def families() -> list[list[Line]]:
    """The lines, with near copies grouped so that they can be held out together."""
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    felt = [family for emotion in EMOTIONS for family in _felt(written, emotion)]
    return felt + list(_flat(written["flat"]))


def _felt(written: dict[str, Any], emotion: str) -> Iterator[list[Line]]:
    own, frames = written["emotions"][emotion], written["frames"]

    def line(text: str, level: float) -> Line:
        unknown = _COMPANIONS.get(emotion, ()) if level else _NEGATION_MAY_SHOW.get(emotion, ())
        levels = dict.fromkeys(unknown, math.nan) | {emotion: level}
        return Line(text, SOURCE, tuple(levels.get(name, 0.0) for name in EMOTIONS))

    for grade, level in _GRADES.items():
        yield from ([line(text, level)] for text in own[grade])
    yield from ([line(text, 0.0)] for text in written["negated"][emotion])
    for word in own["words"]:
        yield [
            line(frame.format(word), level)
            for grade, level in (_GRADES | {"negated": 0.0}).items()
            for frame in frames[grade]
        ]
    for carrier in written["flat"]["carriers"]:
        yield [line(carrier.replace("{}", emoji), _GRADES["clear"]) for emoji in own["emoji"]]


def _flat(flat: dict[str, list[str]]) -> Iterator[list[Line]]:
    def line(text: str) -> Line:
        return Line(text, SOURCE, (0.0,) * len(EMOTIONS))

    yield from ([line(text)] for text in flat["lines"])
    yield from ([line(text)] for carrier in flat["carriers"] if (text := carrier.strip("{} ")))
    for thing in flat["things"]:
        yield [line(question.format(thing)) for question in flat["tastes"]]
    people = cycle(flat["people"])
    for deed in flat["deeds"]:
        yield [line(question.format(next(people), deed)) for question in flat["questions"]]
