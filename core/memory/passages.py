"""The parts of a long memory, each of which can be found and shown by itself."""

from collections.abc import Sequence

from emorag.core.arrays import Floats
from emorag.core.memory.memory import Memory, Passage, StoredMemory
from emorag.core.text import cutting

# In characters: the longest text that stays whole, then the shortest and the longest passage.
_SIZES = (500, 80, 220)
_DENSE_SIZES = (165, 27, 75)
SHORTEST_TO_CUT = _DENSE_SIZES[0] + 1
TO_THE_END = 2**31 - 1


def cut(text: str) -> list[tuple[int, int]]:
    """Where each passage starts and ends. A short text has none."""
    if len(text) < SHORTEST_TO_CUT or (len(text) <= _SIZES[0] and text.isascii()):
        return []
    whole, shortest, longest = _DENSE_SIZES if cutting.is_dense(text) else _SIZES
    return list(cutting.spans(text, shortest, longest)) if len(text) > whole else []


def passages_of(stored: StoredMemory) -> Sequence[Passage]:
    """None for a short line by itself."""
    return stored.encoding.passages or borrowing(stored.memory, stored.encoding.semantic)


def borrowing(memory: Memory, semantic: Floats) -> Sequence[Passage]:
    """Passages that have no vectors yet borrow the whole memory's."""
    sides = [cut(text) for text in (memory.text, memory.reply) if text is not None]
    if not any(sides):
        return ()
    return [
        Passage(bool(in_reply), start, end, semantic)
        for in_reply, spans in enumerate(sides)
        for start, end in spans or [(0, TO_THE_END)]
    ]
