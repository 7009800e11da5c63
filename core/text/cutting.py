"""Cuts text into pieces of a given size, at the most natural breaks."""

from collections.abc import Iterator

import regex

from emorag.core.text.words import SENTENCE_END

# A Han character says about as much as three letters.
_LETTERS_PER_DENSE = 3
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


def is_dense(text: str) -> bool:
    dense = 0 if text.isascii() else sum(map(len, _DENSE.findall(text)))
    return _LETTERS_PER_DENSE * dense > len(text)


def spans(text: str, shortest: int, longest: int) -> Iterator[tuple[int, int]]:
    """Where each piece starts and ends. Together they are the whole text.

    Only a window of the text is searched for each cut, which keeps the time linear.
    """
    start = 0
    while len(text) - start > longest:
        # Leaves enough for the last piece not to be a scrap.
        limit = min(start + longest, len(text) - shortest)
        end = _cut(text[start : limit + 2], shortest, limit - start) + start
        yield start, end
        start = end
    yield start, len(text)


def _cut(window: str, shortest: int, longest: int) -> int:
    ends = (match.end() for cut in _CUTS for match in cut.finditer(window))
    return next((end for end in ends if shortest <= end <= longest), longest)
