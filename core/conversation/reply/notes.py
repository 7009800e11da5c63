"""Removes the prompt's own notes from a reply that copies them."""

from collections.abc import Iterable

import regex

from emorag.core.conversation.reply.wording import Wording

_BRACKETED = regex.compile(r"[*_]{0,3}[\[［【](?P<words>[^\[\]［］【】]*+)(?:[\]］】]|\Z)[*_]{0,3}")
# Brackets inside a note are its author's, who may well want the character to write them.
_INNER = regex.compile(r"(?<=[^\n])\[[^\[\]]*+\]")
_EMPTY_LINES = regex.compile(r"\n{3,}")
_GONE = regex.compile(r"(?m)^ *\0[\0 ]*$\n?|\0 *")
# A model that copies a longer note may bring its details up to date.
_FEWEST_WORDS, _COPIED = 4, 0.6


class Notes:
    def __init__(self, notes: Iterable[str]) -> None:
        texts = [_INNER.sub("", note) for note in notes]
        found = [Wording(each["words"]) for text in texts for each in _BRACKETED.finditer(text)]
        self._whole = {tuple(note.words) for note in found if note.words}
        self._phrases = [set(note.phrases()) for note in found]
        between = (_BRACKETED.sub("", text) for text in texts)
        self._listed = {line.strip() for text in between for line in text.splitlines()} - {""}

    def removed_from(self, text: str) -> str:
        marked = _BRACKETED.sub(self._marked, text)
        if marked == text:
            return text
        # Memories stand between two notes, and are copied along with them.
        lines = ("\0" if line.strip() in self._listed else line for line in marked.split("\n"))
        return _EMPTY_LINES.sub("\n\n", _GONE.sub("", "\n".join(lines))).strip()

    def removed_so_far(self, start: str) -> str:
        """For a reply that is still being written, whose last line may be half a memory."""
        start = _before_a_note(start)
        text = self.removed_from(start)
        last = text.rpartition("\n")[2].strip()
        if text != start and any(line.startswith(last) for line in self._listed):
            return text.rpartition("\n")[0]
        return text

    def _marked(self, found: regex.Match[str]) -> str:
        wording, whole = Wording(found["words"]), found[0]
        is_note = tuple(wording.words) in self._whole or (
            wording.size() >= _FEWEST_WORDS
            and any(wording.share_in(note) >= _COPIED for note in self._phrases)
        )
        if not is_note or found.string.startswith("(http", found.end()):
            return whole
        # Asterisks on one side only belong to an action beside the note.
        before = whole[: len(whole) - len(whole.lstrip("*_"))]
        after = whole[len(whole.rstrip("*_")) :]
        return "\0" if before == after else f"{before}\0{after}"


def _before_a_note(start: str) -> str:
    """Of a reply that is still being written, the part before a bracket that is still open."""
    return _BRACKETED.sub(lambda e: "" if e.end("words") == len(start) else e[0], start)
