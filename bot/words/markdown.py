"""Role-play markdown: read it, write it back, and cut it into messages.

CommonMark is the wrong reader for chat. It swallows `<sighs>`, `[OOC]: brb` and the stars of
`2*3*4`, and it does not close emphasis after Chinese punctuation. Here only emphasis, spoilers and
code are markup; every other character is text.
"""

import string
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import regex

URL = regex.compile(r"https?://[^\s<>*`|\\]*[^\s<>*`|\\_~]")

MAX_NAME = 64
LABEL_ROOM = 2 * MAX_NAME + len("**:** ")
"""The longest label: each character of a name may take two, escaped or in UTF-16."""

_UNSAFE_IN_NAME = regex.compile(r"[\\*_~|`<>\[\]:]")
_NEEDS_OWN_LINE = regex.compile(r"```|(?:>+|#+|-#|[-*]|\d+\.) ")
_STYLES = {
    "*": "italic",
    "_": "italic",
    "**": "bold",
    "__": "bold",
    "~~": "strikethrough",
    "||": "spoiler",
}
_TOKEN = regex.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?P<fence>`{3,}+)(?P<language>[\w+#.-]{0,30}) *\n(?P<block>\s*+.+?)(?:\n?(?P=fence)|\Z)"
    r"|(?P<ticks>`++)(?P<code> *+[^\n]+?)(?<!`)(?P=ticks)(?!`)"
    rf"|`+|{URL.pattern}"
    r"|(?P<run>\*+|_+|~{2,}|\|{2,})",
    regex.DOTALL,
)
# Scripts written without spaces are left out: there a star between letters does open emphasis.
SPACED_LETTER = regex.compile(r"(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー])[\p{L}\p{N}]")
# Safe without a backslash: a link, a list bullet, and the underscores inside a name.
_HARMLESS = regex.compile(rf"(?m){URL.pattern}|^ *\* (?=[^*\n]*$)|(?<=[^\W_])_+(?=[^\W_])")
_LOOKS_LIKE_MARKUP = regex.compile(r"\*+|_+|`+|~{2,}|\|{2,}|\\(?![^\W_])")
_BREAKS = tuple(
    regex.compile(pattern)
    for pattern in (r"\n\n", r"\n", r"[.!?…][\"'”’)]*\s|[。！？]+[」』”）]*", r"\s|[，、；]")
)
_GRAPHEME = regex.compile(r"\X")
# Thousands of open markers from a model stuck in a loop would take minutes to pair and cut.
_MAX_NESTING = 6


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    style: str
    marker: str
    language: str = ""

    @property
    def verbatim(self) -> bool:
        return self.style in ("code", "pre")


@dataclass(frozen=True)
class Styled:
    """What the reader sees, and how it is formatted. Outer spans come before inner ones."""

    text: str
    spans: tuple[Span, ...] = ()
    escaped: frozenset[int] = frozenset()
    """Where the writer put a backslash, perhaps against markup that only a platform knows."""

    def excerpt(self, start: int, end: int) -> "Styled":
        spans = []
        for span in self.spans:
            left, right = max(span.start, start), min(span.end, end)
            inside = self.text[left:right]
            if not inside.strip():
                continue
            if not span.verbatim:
                # A marker next to a space would no longer open or close anything.
                left, right = right - len(inside.lstrip()), left + len(inside.rstrip())
            spans.append(replace(span, start=left - start, end=right - start))
        escaped = frozenset(at - start for at in self.escaped if start <= at < end)
        return Styled(self.text[start:end], tuple(spans), escaped)


def parse(markdown: str) -> Styled:
    spans: list[Span] = []
    hidden: set[int] = set()
    escaped: list[int] = []
    openers: list[range] = []
    for token in _TOKEN.finditer(markdown):
        if token["escaped"]:
            hidden.add(token.start())
            escaped.append(token.start("escaped"))
        elif token["run"]:
            for span in _pair(markdown, range(*token.span()), openers):
                spans.append(span)
                hidden.update(range(span.start - len(span.marker), span.start))
                hidden.update(range(span.end, span.end + len(span.marker)))
        elif token["block"] or token["code"]:
            start, end = token.span("block" if token["block"] else "code")
            style = "pre" if token["block"] else "code"
            marker = token["fence"] or token["ticks"]
            spans.append(Span(start, end, style, marker, token["language"] or ""))
            hidden.update(range(token.start(), start), range(end, token.end()))

    position = [0]
    for at in range(len(markdown)):
        position.append(position[-1] + (at not in hidden))
    spans.sort(key=lambda span: span.start)
    return Styled(
        "".join(char for at, char in enumerate(markdown) if at not in hidden),
        tuple(replace(span, start=position[span.start], end=position[span.end]) for span in spans),
        frozenset(position[at] for at in escaped),
    )


def _pair(markdown: str, run: range, openers: list[range]) -> Iterator[Span]:
    """Close what this run of markers can, and leave the rest of it waiting in `openers`."""
    char = markdown[run.start]
    before = markdown[run.start - 1] if run.start else " "
    after = markdown[run.stop : run.stop + 1] or " "
    inside_word = after.isalnum() if char == "_" else before.isdigit() and after.isdigit()
    least = 1 if char in _STYLES else 2
    depth = len(openers) if not before.isspace() and not inside_word else 0
    while depth and len(run) >= least:
        depth -= 1
        opener = openers[depth]
        if markdown[opener.start] != char:
            continue
        width = min(2, len(opener), len(run))
        yield Span(opener.stop, run.start, _STYLES[char * width], char * width)
        opener, run = opener[:-width], run[width:]
        openers[depth:] = [opener] if len(opener) >= least else []
        depth = len(openers)
        before = char
    follows_word = before.isalnum() if char == "_" else SPACED_LETTER.match(before)
    if len(run) >= least and not after.isspace() and not follows_word:
        openers.append(run)
        del openers[:-_MAX_NESTING]


def write(styled: Styled) -> str:
    """Markdown that reads back as the same text, with few backslashes."""
    markdown = _write(styled, styled.escaped | _ambiguous(styled))
    if parse(markdown).text == styled.text:
        return markdown
    # Markers can collide at a cut. Losing the formatting is better than losing a character.
    return "".join(f"\\{char}" if char in string.punctuation else char for char in styled.text)


def _ambiguous(styled: Styled) -> set[int]:
    """The characters that are text, but that a reader of markdown could take for markup."""
    safe = {at for match in _HARMLESS.finditer(styled.text) for at in range(*match.span())}
    safe.update(at for span in styled.spans if span.verbatim for at in range(span.start, span.end))
    runs: defaultdict[str, list[set[int]]] = defaultdict(list)
    for match in _LOOKS_LIKE_MARKUP.finditer(styled.text):
        if run := set(range(*match.span())) - safe:
            runs[match[0][0]].append(run)
    in_use = {"\\", *(span.marker[0] for span in styled.spans)}
    # A lone run has nothing to pair with.
    risky = (found for char, found in runs.items() if char in in_use or len(found) > 1)
    return {at for found in risky for run in found for at in run}


def _write(styled: Styled, escaped: frozenset[int]) -> str:
    opening: defaultdict[int, str] = defaultdict(str)
    closing: defaultdict[int, str] = defaultdict(str)
    for span in styled.spans:
        newline = "\n" if span.style == "pre" else ""
        opening[span.start] += span.marker + span.language + newline
        closing[span.end] = newline + span.marker + closing[span.end]
    pieces = (
        opening.get(at, "") + "\\" * (at in escaped) + char + closing.get(at + 1, "")
        for at, char in enumerate(styled.text)
    )
    return "".join(pieces)


def label(name: str, text: str) -> str:
    """What goes before `text` to say who speaks."""
    name = _UNSAFE_IN_NAME.sub(r"\\\g<0>", " ".join(name.split())[:MAX_NAME])
    return f"**{name}:**" + ("\n" if _NEEDS_OWN_LINE.match(text) else " ")


def split(markdown: str, limit: int, fits: Callable[[str], bool]) -> list[str]:
    """Parts of at most `limit` visible characters that each satisfy `fits`.

    Formatting that crosses a cut is closed before it and opened again after it.
    """
    markdown = markdown.strip()
    styled = parse(markdown)
    text = styled.text
    if len(text) <= limit and fits(markdown):
        return [markdown] if text.strip() else []
    parts = []
    start = 0
    while start < len(text):
        room = min(limit, len(text) - start)
        while True:
            end = start + _cut(text[start : start + room + 1], room)
            part = write(styled.excerpt(start, start + len(text[start:end].rstrip())))
            if fits(part) or room == 1:
                break
            room = max(1, (end - start) * 9 // 10)
        if part:
            parts.append(part)
        start = end
    return parts


def _cut(text: str, room: int) -> int:
    """The most natural place to end a part within `room` characters."""
    if len(text) <= room:
        return len(text)
    for pattern in _BREAKS:
        # A good break is not worth a half-empty message, but a whole word is.
        earliest = 0 if pattern is _BREAKS[-1] else room // 2
        if ends := [match.end() for match in pattern.finditer(text, earliest, room)]:
            return ends[-1]
    return max(match.start() for match in _GRAPHEME.finditer(text)) or room
