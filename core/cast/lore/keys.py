"""Matching a lore key against text."""

import math
import time
from dataclasses import dataclass

import regex

from emorag.core.cast.byte_cache import ByteCache
from emorag.core.text.words import Words, fold

LORE_SECONDS = 1.0
"""Of processor time, for choosing a turn's lore."""
REGEX_SECONDS = 0.1
"""For all of a turn's regex keys together."""
_SECONDS_PER_KEY = REGEX_SECONDS / 4
_MAX_PATTERN = 1000
_MAX_UNROLLED = 100_000
_CACHE_BYTES = 64 * 2**20
# Rough sizes of an empty compiled pattern, and of each character unrolled in one.
_PATTERN_BYTES, _NODE_BYTES = 2000, 150
_SLASHED = regex.compile(r"/(.+)/([dgimsuvy]*)", regex.DOTALL)
_LATIN_OR_DIGIT = regex.compile(r"[\p{Latin}0-9]")
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
_NOT_JAVASCRIPT = regex.compile(r"(?<!\\)(?:\\\\)*\(\?(?![:=!<]|i\))")


class Passage:
    """Text to search, folded once for all keys."""

    def __init__(self, text: str) -> None:
        self.written = Words(text)
        self.folded = Words(fold(text))


class Allowance:
    """The time that a turn has left for regex keys, and for lore as a whole."""

    def __init__(self) -> None:
        self.seconds = REGEX_SECONDS
        self._deadline = time.thread_time() + LORE_SECONDS

    @property
    def spent(self) -> bool:
        return time.thread_time() > self._deadline


@dataclass
class Key:
    text: str
    case_sensitive: bool = False
    whole_words: bool = True

    def __post_init__(self) -> None:
        self._slashed = _SLASHED.fullmatch(self.text)
        self._word = self.text if self.case_sensitive else fold(self.text)
        # SillyTavern knows only the edges of Latin words, and looks for a phrase anywhere.
        is_one_word = len(self._word.split()) == 1 and bool(_LATIN_OR_DIGIT.search(self._word))
        self._stands_alone = self.whole_words and is_one_word

    def found(self, passage: Passage, allowance: Allowance) -> bool:
        if not self._slashed:
            words = passage.written if self.case_sensitive else passage.folded
            if not self._stands_alone:
                return bool(self._word.strip()) and self._word in words.text
            return words.find(self._word) is not None
        if allowance.seconds <= 0:
            return False
        started = time.monotonic()
        try:
            limit = min(allowance.seconds, _SECONDS_PER_KEY)
            pattern = _pattern(self._slashed[1], self._slashed[2])
            return bool(pattern and pattern.search(passage.written.text, timeout=limit))
        except (TimeoutError, MemoryError):
            return False
        finally:
            allowance.seconds -= time.monotonic() - started


_patterns: ByteCache[tuple[str, str], regex.Pattern[str]] = ByteCache(_CACHE_BYTES)


def _pattern(source: str, letters: str) -> regex.Pattern[str] | None:
    if known := _patterns.get((source, letters)):
        return known
    if len(source) > _MAX_PATTERN or _NOT_JAVASCRIPT.search(source):
        return None
    # Compiling has no timeout and unrolls repeats, so nested ones could take all memory.
    repeats = [int(least) + 1 for least in regex.findall(r"\{(\d+)", source)]
    unrolled = len(source) * math.prod(repeats) * 2 ** source.count(")+")
    if unrolled > _MAX_UNROLLED:
        return None
    flags = sum(_FLAGS.get(letter, 0) for letter in set(letters))
    try:
        pattern = regex.compile(source, flags, cache_pattern=False)
    except Exception:  # The compiler also raises builtin errors on malformed patterns.
        return None
    _patterns.put((source, letters), pattern, _PATTERN_BYTES + unrolled * _NODE_BYTES)
    return pattern
