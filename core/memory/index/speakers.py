"""Who said a memory, and an index of a segment's speakers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from emorag.core.memory.index.terms import name_terms
from emorag.core.memory.memory import Memory

_LABEL = re.compile(r"([^\s:：][^:：\n.!?,]{0,30})(?:: |：)")
_Key = str | tuple[int, ...] | int
"""A player's id, a whole name, or one term of a name."""


class Speaker(NamedTuple):
    author: str
    name: tuple[int, ...]


def speaker_of(memory: Memory) -> Speaker:
    label = None if memory.speaker else _LABEL.match(memory.text)
    return Speaker(memory.author or "", name_terms(memory.speaker or (label[1] if label else "")))


class Speakers:
    """Gives each speaker a code. That of nobody is 0."""

    def __init__(self) -> None:
        self._codes: dict[Speaker, int] = {}
        self._by_key: defaultdict[_Key, list[int]] = defaultdict(list)
        self.players: list[int] = []
        """The codes of those who spoke in play."""
        self.code(Speaker("", ()))

    def __len__(self) -> int:
        return len(self._codes)

    def code(self, speaker: Speaker) -> int:
        if speaker not in self._codes:
            self._codes[speaker] = len(self._codes)
            if speaker.author:
                self.players.append(self._codes[speaker])
            keys: list[_Key] = [speaker.author, speaker.name, *speaker.name]
            for key in keys:
                self._by_key[key].append(self._codes[speaker])
        return self._codes[speaker]

    def same_as(self, speaker: Speaker) -> list[int]:
        """Players are known by their id, and only canon's speakers by their name."""
        return self._by_key.get(speaker.author or speaker.name, [])

    def named_by(self, terms: Iterable[int]) -> list[int]:
        """Those with any of the terms in their name."""
        return [code for term in terms for code in self._by_key.get(term, ())]
