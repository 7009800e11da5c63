"""Which reasons for a recall are true. Scores only compare, so they cannot tell."""

from collections.abc import Sequence
from dataclasses import replace

from emorag.core.arrays import Floats, unit
from emorag.core.emotion.vector import NEUTRAL, feeling_of
from emorag.core.memory.index.lineup import Lineup
from emorag.core.memory.index.pieces import Pieces
from emorag.core.memory.index.segment import NOBODY, Segment
from emorag.core.memory.index.speakers import speaker_of
from emorag.core.memory.index.terms import telling_words
from emorag.core.memory.query import CONTEXT, FIRST, ONE_WORD, Query, Recollection
from emorag.core.memory.ranking.adaptive import BESIDE_THE_FIRST, REACH
from emorag.core.memory.ranking.subject import WEIGHTS

# A cosine, apart from what all memories have in common.
_SAME_SUBJECT = 0.4
# A lower score comes from words that many memories have.
_RARE_WORDS = 2.0


def with_grounds(
    segments: Sequence[Segment], query: Query, strategy: str, recalled: Sequence[Recollection]
) -> list[Recollection]:
    if not recalled:
        return []
    pieces = Pieces(Lineup(segments))
    asked = unit(pieces.particular(query.encoding.semantic))
    before = [unit(pieces.particular(e.meaning)) for e in query.before if e.meaning is not None]
    words = telling_words(query.read) - telling_words(f"{query.asker} {query.listener}")
    felt = NEUTRAL if strategy == "semantic" else feeling_of(query.encoding.emotion)
    beside_the_first = BESIDE_THE_FIRST * WEIGHTS.first * query.encoding.about_the_start

    def grounds_of(each: Recollection) -> list[str]:
        memory, encoding, signals = each.stored.memory, each.stored.encoding, each.hit.signals
        matched = each.matched
        vector: Floats = unit(pieces.particular(matched.vector if matched else encoding.semantic))
        shared = 0
        if signals.get("words", 0) >= _RARE_WORDS:
            shared = len(words & telling_words(each.passage or memory.transcript("")))
        holds = {
            "meaning": vector @ asked >= _SAME_SUBJECT,
            "words": shared > 1,
            ONE_WORD: shared == 1,
            CONTEXT: signals.get(CONTEXT) and any(vector @ e >= _SAME_SUBJECT for e in before),
            FIRST: signals.get(FIRST, 0) > 1.01 * beside_the_first,
            "speaker": signals.get("speaker")
            and not (matched and matched.in_reply)
            and query.wording.asked.issuperset(speaker_of(memory).name),
            "date": signals.get("date"),
            "emotion": feeling_of(encoding.emotion) == felt != NEUTRAL,
        }
        return [name for name, is_so in holds.items() if is_so]

    found = {each.stored.id: grounds_of(each) for each in recalled}
    matches = [number for number, own in found.items() if {"meaning", "words"}.intersection(own)]
    for number in _near(segments, matches) & found.keys():
        found[number].append("neighbours")
    return [replace(e, hit=replace(e.hit, grounds=found[e.stored.id])) for e in recalled]


def _near(segments: Sequence[Segment], ids: Sequence[int]) -> set[int]:
    near: set[int] = set()
    for segment in segments:
        if len(rows := segment.positions(ids)):
            around = segment.around(rows, REACH)
            near.update(segment.ids.values[around[around != NOBODY]].tolist())
    return near
