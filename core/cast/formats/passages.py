"""Cuts a chapter into passages about the size of a scene."""

from collections.abc import Iterator

import regex

from emorag.core.cast.formats.paragraphs import SENTENCE_END

SIZES = (400, 900)
# A Han character says about as much as three letters.
DENSE_SIZES = (130, 300)
_DENSE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]+")
# The best place first. Each is searched backwards, to find the last that fits.
_CUTS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"\n",
        rf"(?<!\b(?:Mrs?|Ms|Dr|St|\p{{Lu}})){SENTENCE_END} (?!\p{{Ll}})"
        r"|[。！？][”’」』）]*(?![。！？”’」』）])",
        r"[,;:] |[，；、—]",
        r" ",
        r".(?!\p{M})",
    )
]


def passages(chapter: str) -> Iterator[str]:
    """Only a window of the text is searched for each cut, which keeps the time linear."""
    dense = 3 * sum(map(len, _DENSE.findall(chapter))) > len(chapter)
    shortest, longest = DENSE_SIZES if dense else SIZES
    start = 0
    while len(chapter) - start > longest:
        # Leaves enough for the last passage not to be a scrap.
        limit = min(start + longest, len(chapter) - shortest)
        end = _cut(chapter[start : limit + 2], shortest, limit - start) + start
        yield chapter[start:end].strip()
        start = end
    if rest := chapter[start:].strip():
        yield rest


def _cut(window: str, shortest: int, longest: int) -> int:
    ends = (match.end() for cut in _CUTS for match in cut.finditer(window))
    return next((end for end in ends if shortest <= end <= longest), longest)
