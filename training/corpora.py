"""The public emotion corpora, read into one shape."""

import csv
import math
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import EMOTIONS

LANGUAGES = ("eng", "chn", "ptbr", "esp", "deu", "rus")
# BRIGHTER's scale, which every source is put on: 0 is absent and 3 is strong.
STRONGEST = 3.0
# The level of an emotion that is present in a source without intensities.
UNGRADED = -1.0

_XED_ORDER = (
    "anger",
    "anticipation",
    "disgust",
    "fear",
    "joy",
    "sadness",
    "surprise",
    "acceptance",
)
_GOEMOTIONS_PRESENT = {
    "joy": {"joy", "excitement", "love", "pride", "relief"},
    "acceptance": {"admiration", "approval", "caring", "gratitude", "love"},
    "fear": {"fear", "nervousness"},
    "surprise": {"surprise"},
    "sadness": {"sadness", "grief", "disappointment"},
    "disgust": {"disgust"},
    "anger": {"anger", "annoyance"},
    "anticipation": {"optimism", "desire", "excitement"},
}
# These labels neither show an emotion nor rule it out.
# Amusement and remorse mostly mark "lol" and "sorry", which would come out as strong feelings.
_GOEMOTIONS_UNKNOWN = {
    "joy": {"admiration", "amusement", "gratitude", "optimism"},
    "acceptance": set(),
    "fear": {"embarrassment"},
    "surprise": {"realization", "confusion"},
    "sadness": {"embarrassment", "remorse"},
    "disgust": {"disapproval", "annoyance", "anger", "embarrassment"},
    "anger": {"disapproval", "disgust"},
    "anticipation": {"nervousness"},
}
# Lines with these are all kept, and a fifth of the rest, which cuts most of the embedding time.
_GOEMOTIONS_SCARCE = {"fear", "surprise", "sadness", "disgust", "anticipation"}


@dataclass(frozen=True)
class Line:
    text: str
    source: str
    # In EMOTIONS order: 0 to STRONGEST, UNGRADED, or NaN where the source does not say.
    levels: tuple[float, ...]


def levels(lines: Sequence[Line]) -> Floats:
    return np.array([line.levels for line in lines], dtype=np.float32)


def wording(text: str) -> str:
    """What two copies of a line share, however they are cased, spaced and punctuated."""
    return regex.sub(r"[^\p{L}\p{N}]+", "", text.casefold()) or text


def split(text: str) -> str:
    """`test`, `tune` or `train`. It goes by wording, so that copies stay on one side."""
    return {0: "test", 1: "tune"}.get(zlib.crc32(wording(text).encode()) % 10, "train")


def xed(data: Path) -> list[Line]:
    felt: dict[str, set[str]] = defaultdict(set)
    for text, numbers in _rows(data / "xed" / "en-annotated.tsv"):
        felt[_tidy(text)].update(_XED_ORDER[int(n) - 1] for n in numbers.split(","))
    labelled = {wording(text) for text in felt}
    for _, text, *_ in _rows(data / "xed" / "neu_en.txt"):
        # The neutral file repeats many lines of the labelled one.
        if wording(text) not in labelled:
            felt[_tidy(text)] = set()
    return [Line(text, "xed", _ungraded(names)) for text, names in felt.items() if text]


def goemotions(data: Path) -> list[Line]:
    folder = data / "goemotions"
    names = (folder / "emotions.txt").read_text(encoding="utf-8").split()
    lines = []
    for index, (text, numbers, _) in enumerate(_rows(folder / "train.tsv")):
        labels = {names[int(n)] for n in numbers.split(",")}
        present = [name for name in EMOTIONS if labels & _GOEMOTIONS_PRESENT[name]]
        unknown = [name for name in EMOTIONS if labels & _GOEMOTIONS_UNKNOWN[name]]
        if index % 5 == 0 or _GOEMOTIONS_SCARCE.intersection(present):
            lines.append(Line(text, "goemotions", _ungraded(present, unknown)))
    return lines


def brighter(data: Path, part: str, language: str) -> list[Line]:
    path = data / "brighter" / part / f"{language}.csv"
    with path.open(encoding="utf-8", newline="") as file:
        return [
            Line(row["text"], language, tuple(float(row.get(e) or "nan") for e in EMOTIONS))
            for row in csv.DictReader(file)
        ]


def _rows(path: Path) -> Iterator[list[str]]:
    # Not the csv module: these files have stray quotation marks and no quoting.
    for row in path.read_text(encoding="utf-8").split("\n"):
        if row.strip():
            yield row.split("\t")


def _tidy(text: str) -> str:
    """Even out XED's two files, whose formatting would otherwise give the label away.

    Only the labelled one has commas, placeholders and spaces before punctuation.
    """
    text = text.replace("[PERSON]", "Sam").replace("[LOCATION]", "town")
    text = regex.sub(r"\s*,", "", text)
    text = regex.sub(r"\s+(?=[.!?;:%)\]]|'(?:s|t|m|d|re|ve|ll)\b|n't\b)", "", text)
    text = regex.sub(r"(?<=[(\[$])\s+|^[-\s]+", "", text)
    return regex.sub(r"(?<=\w) - (?=\w)", "-", text).strip()


def _ungraded(present: Collection[str], unknown: Collection[str] = ()) -> tuple[float, ...]:
    return tuple(
        UNGRADED if name in present else math.nan if name in unknown else 0.0 for name in EMOTIONS
    )
