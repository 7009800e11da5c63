"""How common a word is in its language, which tells `will` from `holmes`.

`training/common_words.py` makes the table.
"""

import zlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from emorag.core.text.words import fold

# English is first, so that it wins a tie.
LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt", "ru")
RARE, KNOWN, COMMON, EVERYDAY = range(4)
_PLAIN_LETTERS = str.maketrans("ıłøёάέήίόύώ", "iloеαεηιουω")
_RECOGNISED_SHARE = 0.7
# A few short words of any language are also words of some other.
_FEWEST_FOREIGN_WORDS = 4


def spelling(word: str) -> str:
    """Folds a word, with the letters that people type for one another, such as Turkish ı and i."""
    return word.lower() if word.isascii() else fold(word).translate(_PLAIN_LETTERS)


def code(word: str) -> int:
    return zlib.crc32(word.encode())


def commonness(words: Sequence[str], language: str) -> list[int]:
    """A level for each spelling. They are all rare in a language that the table lacks."""
    if language not in LANGUAGES:
        return [RARE] * len(words)
    return list(_levels(words)[:, LANGUAGES.index(language)].tolist())


def language_of(words: Sequence[str]) -> tuple[str, bool]:
    """Returns the likeliest language, and whether it has nearly all the words but one."""
    levels = _levels(words)
    best = int(levels.sum(axis=0).argmax())
    if best and np.count_nonzero(levels[:, best]) < 2:
        best = LANGUAGES.index("ru") if levels[:, -1].any() else 0
    known = int(np.count_nonzero(levels[:, best]))
    enough = best == 0 or len(words) >= _FEWEST_FOREIGN_WORDS
    return LANGUAGES[best], enough and known >= _RECOGNISED_SHARE * (len(words) - 1)


def _levels(words: Sequence[str]) -> NDArray[np.uint8]:
    codes, levels = _table()
    wanted = np.fromiter(map(code, words), np.uint32, len(words))
    rows = np.searchsorted(codes, wanted) % len(codes)
    return np.where((codes[rows] == wanted)[:, None], levels[rows], RARE).astype(np.uint8)


@cache
def _table() -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    with files(__package__).joinpath("common_words.npz").open("rb") as file:
        stored = np.load(file)
        return stored["codes"], stored["levels"]
