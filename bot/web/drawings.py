"""The geometry of the drawings that templates make in SVG."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from emorag.core.arrays import Floats
from emorag.core.cast.character import name_words
from emorag.core.emotion.relationship import A_LITTLE, DEEP
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST

_RADIUS, _CORE, _LABELS = 100, 12, 116
_HALF_PETAL = math.pi / len(EMOTIONS)


class Petal(NamedTuple):
    emotion: str
    score: float
    whole: str
    """The path of the petal at its largest."""
    filled: str
    label: tuple[float, float]
    anchor: str


def petals(scores: Sequence[float]) -> list[Petal]:
    """Plutchik's wheel, with joy at the top. A petal's area grows with its score."""
    found = []
    for number, (emotion, score) in enumerate(zip(EMOTIONS, scores, strict=True)):
        angle = 2 * _HALF_PETAL * number
        filled = _petal(angle, _length(score))
        x, y = _point(angle, _LABELS - 8 * abs(math.sin(angle)))
        anchor = "middle" if abs(x) < 1 else "start" if x > 0 else "end"
        found.append(Petal(emotion, score, _petal(angle, _RADIUS), filled, (x, y), anchor))
    return found


def rings() -> list[tuple[int, float, tuple[float, float]]]:
    """The wheel's scale: a score, how far its petal reaches, and where its label stands."""
    lengths = {score: round(_length(score), 1) for score in (2, 5, 10)}
    return [(score, length, _point(_HALF_PETAL, length)) for score, length in lengths.items()]


def _length(score: float) -> float:
    strength = math.sqrt(min(max((score - LOWEST) / (HIGHEST - LOWEST), 0), 1))
    return _CORE + (_RADIUS - _CORE) * strength


def _petal(angle: float, length: float) -> str:
    left, right = angle - _HALF_PETAL, angle + _HALF_PETAL
    points = (
        _point(left, 0.55 * length),
        _point(left + 0.07, 0.86 * length),
        _point(angle, length),
        _point(right - 0.07, 0.86 * length),
        _point(right, 0.55 * length),
    )
    return "M0 0L{} {}Q{} {} {} {}Q{} {} {} {}Z".format(*(n for point in points for n in point))


def _point(angle: float, distance: float) -> tuple[float, float]:
    return round(distance * math.sin(angle), 1), round(-distance * math.cos(angle), 1)


def courses(strengths: Floats) -> tuple["Plot", dict[str, str]]:
    """A column for each turn, and the points of a line in 100 by 100, which starts from nothing.

    Only the lasting feelings that were ever noticeable have one.
    """
    top, step = 1.1 * max(float(strengths.max()), DEEP), 100 / len(strengths)

    def points(line: Floats) -> str:
        turns = enumerate(line.tolist())
        return " ".join(f"{(n + 0.5) * step:.2f},{100 - 100 * y / top:.1f}" for n, y in turns)

    return Plot(len(strengths), 0, top), {
        emotion: f"0,100 {points(line)}"
        for emotion, line in zip(EMOTIONS, strengths.T, strict=True)
        if line.max() >= A_LITTLE / 2
    }


def ticks(columns: int) -> list[tuple[int, str, bool]]:
    """The columns to label, each with its anchor and whether a narrow screen leaves it out."""
    last = columns - 1
    if columns < 4:
        return [(column, "middle", False) for column in sorted({0, last})]
    if columns < 9:
        return [(0, "start", False), (last, "end", False)]
    anchors = ("start", "middle", "middle", "middle", "end")
    return [(round(last * at / 4), anchor, at % 2 == 1) for at, anchor in enumerate(anchors)]


def hue(name: str) -> int:
    """For the picture of a character that has none."""
    return zlib.crc32(name.encode()) % 360


def initials(name: str) -> str:
    words = name_words(name)
    return "".join(word[0] for word in (*words[:1], *words[1:][-1:])).upper() or "?"


@dataclass(frozen=True)
class Plot:
    """Equal columns from left to right, and a scale of values from bottom to top.

    Positions are percentages, so that labels keep their size on a phone.
    """

    columns: int
    lowest: float
    highest: float

    def x(self, column: float) -> str:
        """The middle of the column."""
        return _percent((column + 0.5) / self.columns)

    def width(self, columns: float = 1) -> str:
        return _percent(columns / self.columns)

    def y(self, value: float) -> str:
        return _percent(1 - self._share(value))

    def height(self, low: float, high: float) -> str:
        return _percent(self._share(high) - self._share(low))

    def along(self, value: float) -> str:
        """For a scale that lies on its side."""
        return _percent(self._share(value))

    def _share(self, value: float) -> float:
        return min(max((value - self.lowest) / (self.highest - self.lowest), 0), 1)


def round_top(most: int) -> int:
    """A round number to end a scale with, whose half is round too."""
    unit = 10 ** max(math.floor(math.log10(max(most, 1))), 1)
    return int(next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= most))


def _percent(share: float) -> str:
    return f"{100 * share:.2f}%"
