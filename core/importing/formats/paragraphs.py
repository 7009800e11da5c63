"""Finds the paragraphs and chapters in plain text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from emorag.core.text.words import SENTENCE_END

NUMBERED = regex.compile(
    r"(?:(?i:chapter|part|book|volume|adventure|stave|letter|canto|chapitre|kapitel|capítulo)\s+"
    r"(?P<number>\d+|[IVXLC]+|(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|[a-z]+teen|(?:twen|thir|for|fif)ty(?:-[a-z]+)?))(?:[.:]?$|[.:]?\s*[-–—]|[.:]\s|\s+(?!\p{Ll}))"
    r"|(?P<number>[IVXLC]+)(?:\.?$|\.\s)|第(?P<number>[\d〇零一二两三四五六七八九十百千]{1,8})[章回卷]|(?i:prologue|epilogue|preface)\.?$)"
)
HEADING_LENGTH = 100
_ENDS_SENTENCE = regex.compile(rf"(?r){SENTENCE_END}$")
_BREAK = regex.compile(r"(?:[*_=~-]\s*+){3,}")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uffef]")
_WIDEST_WRAP = 130


def unwrapped(lines: Sequence[str]) -> str:
    """Chinese and Japanese have no space where a line was broken."""
    rest = (
        line if _WIDE.match(before[-1:]) and _WIDE.match(line) else f" {line}"
        for before, line in pairwise(lines)
    )
    return "".join([*lines[:1], *rest])


def chapters(text: str) -> Iterator[str]:
    """Each with one paragraph a line, and its heading as the first."""
    chapter: list[str] = []
    has_body = False
    for paragraph in _paragraphs(text):
        if _BREAK.fullmatch(paragraph):
            continue
        is_heading = _is_heading(paragraph)
        if is_heading and has_body:
            yield "\n".join(chapter)
            chapter = []
        chapter.append(regex.sub(r"^#{1,6} | #+$", "", paragraph) if is_heading else paragraph)
        has_body = not is_heading
    if chapter:
        yield "\n".join(chapter)


def _is_heading(line: str) -> bool:
    numbered = len(line) <= HEADING_LENGTH and NUMBERED.match(line)
    return bool(numbered or regex.match(r"#{1,6} \S", line))


def _paragraphs(text: str) -> Iterator[str]:
    raw = text.split("\n")
    lines = [" ".join(line.split()) for line in raw]
    wrapped = _is_wrapped(lines)
    block: list[str] = []
    for line, original in zip(lines, raw, strict=True):
        # Mid-paragraph, `I.` is the end of a wrapped sentence and not a chapter's number.
        alone = _is_heading(line) and (
            not block or line.startswith(("#", "第", "Chapter", "CHAPTER"))
        )
        if block and (alone or not line or not wrapped or original.startswith(("\u3000", "- "))):
            yield unwrapped(block)
            block = []
        if alone:
            yield line
        elif line:
            block.append(line)
    if block:
        yield unwrapped(block)


def _is_wrapped(lines: list[str]) -> bool:
    followed = [line for line, after in pairwise(lines) if line and after]
    broken = sum(len(line) <= _WIDEST_WRAP and not _ENDS_SENTENCE.search(line) for line in followed)
    long = sum(len(line) > _WIDEST_WRAP for line in lines)
    return 2 * broken >= len(followed) and broken > 2 * long
