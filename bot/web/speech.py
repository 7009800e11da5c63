"""Finds what is spoken aloud in a paragraph, by its quotation marks and dashes."""

from collections.abc import Iterator

import regex

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{N}]"
# A quote that is not closed lasts to the paragraph's end, as it does while a reply is written
# and in a speech of several paragraphs.
_QUOTED = regex.compile(
    rf"""
    (?<!{_LETTER}) (?: " (?!\s) [^"”]*+ ["”]? | ” (?=\w) [^”]*+ ”? | » (?=\w) [^«]*+ «? )
    | “ [^”"]*+ [”"]? | „ [^“”"]*+ [“”"]? | ＂ [^＂]*+ ＂? | 〝 [^〞〟]*+ [〞〟]?
    | « [^»]*+ »? | ‹ [^›]*+ ›? | 「 [^」]*+ 」? | 『 [^』]*+ 』?
    # A single mark may be an apostrophe, as in 'Tis, 'em and the dogs' dinner.
    | (?<!\w) (?: ‘ | ' (?= \p{{Lu}} | [¿¡] ) ) (?! [Tt](?:is|was)\b )
      (?: [^'’]++ | ['’] (?=\w) | (?<=\w\w[sn]) ['’] (?=[ ]\p{{Ll}}) )*+ ['’]?
    """,
    regex.VERBOSE,
)
_DASHED_LINE = regex.compile(r"^ *(?:[—–―] ?|- )(?=[^\s—–―-]).*", regex.MULTILINE)
_TO_NARRATION = regex.compile(r"(?<=[,.!?…]) [—–―-] | [—―](?=\w)")
_TO_SPEECH = regex.compile(r"(?<=[,.:!?…] )(?=[—–―-] ?\S)|(?<=\S)[—―][,.:;]?(?= |$)")


def speech_in(text: str) -> Iterator[range]:
    """The ranges include the marks, and may overlap."""
    yield from (range(*found.span()) for found in _QUOTED.finditer(text))
    for line in _DASHED_LINE.finditer(text):
        at, end = line.span()
        while tag := _TO_NARRATION.search(text, at + 1, end):
            yield range(at, tag.start())
            again = _TO_SPEECH.search(text, tag.end(), end)
            at = again.end() if again else end
        yield range(at, end)


def is_dialogue(lines: list[str]) -> bool:
    """Whether lines that each stood after a hyphen are spoken, and no list."""
    endings = ("?", "!", "…", ".") if len(lines) == 1 else ("?", "!", "…")
    return any(line.rstrip().endswith(endings) or _TO_NARRATION.search(line) for line in lines)
