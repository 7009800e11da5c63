"""The process's standard input, and the progress displays on its stderr."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

# A line feed, in the encodings that give it one byte and in those that give it two.
_LINE_ENDS = (b"\n", b"\n\0")
_READ_BYTES = 2**20


@cache
def stderr_console() -> "Console":
    """Bars and spinners that share a console do not draw over each other."""
    from rich.console import Console

    return Console(stderr=True)


def read_lines() -> Iterator[str]:
    """Standard input's lines, trimmed, each as soon as its writer pauses at the end of a line."""
    if sys.stdin:
        yield from map(str.strip, sys.stdin if sys.stdin.isatty() else _piped(sys.stdin.buffer))


def _piped(stream: Any) -> Iterator[str]:
    from emorag.core.text.decoding import decode

    # Only the start of a stream marks its encoding, so later bytes are decoded behind it.
    start, lines_in_start, unread = b"", 0, bytearray()
    while (more := stream.read1(_READ_BYTES)) or unread:
        unread += more
        if more and not unread.endswith(_LINE_ENDS):
            continue
        # One odd line must not end a program's whole run.
        *lines, unfinished = decode(start + unread, "The piped input", "replace").split("\n")
        if more and unfinished:
            continue
        yield from lines[lines_in_start:]
        if unfinished:
            yield unfinished
        if not start:
            start, lines_in_start = bytes(unread), len(lines)
        unread.clear()
