"""All that a segment keeps of a memory's text."""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from emorag.core.arrays import Floats
from emorag.core.memory.index.speakers import Speaker, speaker_of
from emorag.core.memory.index.terms import asks, packed_terms, question_share, script_of, word_count
from emorag.core.memory.index.words import Document
from emorag.core.memory.memory import Memory, Passage
from emorag.core.memory.passages import borrowing

_DAY_SECONDS = 86400
# Past this many words a memory is not small talk, and more length earns it nothing.
_ENOUGH_WORDS = 30
# One question in a line already makes it less likely to tell anything.
_ASKING_CURVE = 0.3


class Features(NamedTuple):
    """A memory with passages has terms only in those. `Segment` explains the other names."""

    story: str
    checksum: int
    """It changes with the text, and when the passages get vectors of their own."""
    document: Document
    passages: Sequence[Passage]
    passage_documents: Sequence[Document]
    passage_scripts: Sequence[int]
    script: int
    detail: float
    only_asks: float
    asks: bool
    speaker: Speaker
    day: float
    said: int
    replied: int


def features_of(memory: Memory, semantic: Floats, own_passages: Sequence[Passage]) -> Features:
    text, reply = memory.text, memory.reply or ""
    whole, passages = f"{memory.spoken}\n{reply}", own_passages or borrowing(memory, semantic)
    parts = [each.within(memory) for each in passages]
    words = word_count(text) + word_count(reply)
    return Features(
        memory.story,
        zlib.crc32(whole.encode(), len(own_passages)),
        b"" if passages else packed_terms(whole),
        passages,
        list(map(packed_terms, parts)),
        list(map(script_of, parts)),
        script_of(text),
        math.log1p(min(words, _ENOUGH_WORDS)),
        question_share(text) ** _ASKING_CURVE,
        asks(reply or text),
        speaker_of(memory),
        day_of(memory),
        zlib.crc32(text.lower().encode()),
        zlib.crc32(reply.lower().encode()),
    )


def day_of(memory: Memory) -> float:
    """Counted from 1970, or NaN if it is not known."""
    return math.nan if memory.time is None else memory.time // _DAY_SECONDS
