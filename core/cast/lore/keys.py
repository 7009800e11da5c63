"""Matching a lore key against text."""

import math
import time
from dataclasses import dataclass
from functools import cached_property

import regex

from emorag.core.text import find_word, fold

REGEX_SECONDS = 0.1
"""For all of a turn's regex keys together."""
_SECONDS_PER_KEY = REGEX_SECONDS / 4
_MAX_PATTERN = 1000
_MAX_UNROLLED = 100_000
_SLASHED = regex.compile(r"/(.+)/([dgimsuvy]*)", regex.DOTALL)
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
_NOT_JAVASCRIPT = regex.compile(r"(?<!\\)(?:\\\\)*\(\?(?![:=!<]|i\))")


class Passage:
    """Text to search, folded once for all keys."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)


class Allowance:
    """The time that a turn has left for regex keys."""

    def __init__(self) -> None:
        self.seconds = REGEX_SECONDS


@dataclass
class Key:
    text: str
    case_sensitive: bool = False
    whole_words: bool = True

    def __post_init__(self) -> None:
        self._slashed = _SLASHED.fullmatch(self.text)
        self._word = self.text if self.case_sensitive else fold(self.text)

    def found(self, passage: Passage, allowance: Allowance) -> bool:
        if not self._slashed:
            text = passage.text if self.case_sensitive else passage.folded
            return self._word in text and (
                not self.whole_words or find_word(text, self._word) is not None
            )
        if allowance.seconds <= 0:
            return False
        started = time.monotonic()
        try:
            limit = min(allowance.seconds, _SECONDS_PER_KEY)
            return bool(self._pattern and self._pattern.search(passage.text, timeout=limit))
        except (TimeoutError, MemoryError):
            return False
        finally:
            allowance.seconds -= time.monotonic() - started

    @cached_property
    def _pattern(self) -> regex.Pattern[str] | None:
        assert self._slashed
        source, letters = self._slashed.groups()
        if len(source) > _MAX_PATTERN or _NOT_JAVASCRIPT.search(source):
            return None
        # Compiling has no timeout and unrolls repeats, so nested ones could take all memory.
        repeats = [int(least) + 1 for least in regex.findall(r"\{(\d+)", source)]
        if len(source) * math.prod(repeats) * 2 ** source.count(")+") > _MAX_UNROLLED:
            return None
        try:
            return regex.compile(source, sum(_FLAGS.get(letter, 0) for letter in set(letters)))
        except Exception:  # The compiler also raises builtin errors on malformed patterns.
            return None
