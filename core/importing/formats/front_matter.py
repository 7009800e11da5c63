"""Takes from a text what is not the work: licence, contents and markup."""

import regex

from emorag.core.importing.formats.paragraphs import HEADING_LENGTH, NUMBERED

_START = regex.compile(r"(?im)^ *\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}\*{3}")
_END = regex.compile(r"(?im)^ *(?:\*{3} ?)?END OF (?:TH(?:E|IS) )?PROJECT GUTENBERG")
_CREDIT = regex.compile(r"\A\s*+(?:Produced|E-?text prepared) by(?:[^\n]++\n){1,5}")
_METADATA = regex.compile(
    r"\A\s*+(---|\+\+\+) *\n(?=[\w-]+ ?[:=])(?:[^\n]*+\n){1,100}?\1 *(?:\n|\Z)"
)
_CONTENTS = regex.compile(r"(?i)#* ?(?:(?:table of )?contents|目\s*[录錄次])[.:]?")
_CONTENTS_WITHIN_LINES = 300
# Every span is bounded, so that a mark that is never closed costs little.
_MARKUP = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?s)<!--(?:(?!<!--).){0,2000}?-->", ""),
        (r"(?m)^ *+(?:```|~~~)[\w-]* *$|^(?:> ?)+|^\|(?=\p{Lu}[^|\n]*+$)", ""),
        (r"(?m)^(\S[^\n]{0,100})\n={3,} *$", r"# \1"),
        (r"!?\[([^\[\]]{0,300})\]\([^()\s]{1,500}(?: \"[^\"\n]{0,200}\")?\)", r"\1"),
        (r"</?(?:i|b|u|em|strong|p|br) ?/?>", ""),
        (r"(?<![\w*])(\*{1,3}|_{1,3}|`)(?=[^\s*_])([^*_`]{1,500}+)(?<=\S)\1(?![\w*])", r"\2"),
        (r"\*\*(?=\S)([^*\n]{1,500}+)\*\*", r"\1"),
    )
]


def without_wrapping(text: str) -> str:
    """Without Project Gutenberg's header and footer, or markdown's front matter."""
    if start := _START.search(text):
        text = _CREDIT.sub("", text[start.end() :])
    if end := _END.search(text):
        text = text[: end.start()]
    return _METADATA.sub("", text)


def without_markup(text: str) -> str:
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return text


def without_contents(text: str) -> str:
    lines = text.split("\n")
    for start, line in enumerate(lines[:_CONTENTS_WITHIN_LINES]):
        if titled := _CONTENTS.fullmatch(line.strip()):
            end = max(_numbered_end(lines, start + 1, 2), _list_end(lines, start + 1))
        else:
            end = _numbered_end(lines, start, 4) if NUMBERED.match(line.strip()) else start
        if end > start + bool(titled):
            return "\n".join(lines[:start] + lines[end:])
    return text


def _numbered_end(lines: list[str], start: int, fewest: int) -> int:
    """Where a run of headings ends: at text, or at the real heading of a chapter listed."""
    numbers: set[str] = set()
    end = start
    for index in range(start, len(lines)):
        if line := lines[index].strip():
            heading = NUMBERED.match(line) if len(line) <= HEADING_LENGTH else None
            if not heading or (number := heading["number"] or line.lower()) in numbers:
                break
            numbers.add(number)
            end = index + 1
    return end if len(numbers) >= fewest else start


def _list_end(lines: list[str], start: int) -> int:
    """Where a block of unnumbered titles ends."""
    first = next((i for i in range(start, len(lines)) if lines[i].strip()), len(lines))
    end = next((i for i in range(first, len(lines)) if not lines[i].strip()), first)
    block = [line.strip() for line in lines[first:end]]
    is_list = all(len(line) <= HEADING_LENGTH and not line[0].islower() for line in block)
    return end if len(block) > 1 and is_list and not block[-1].endswith((".", "。")) else start
