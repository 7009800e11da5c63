import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.conversation.prompt.memories import MemoryPrompt
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.memory import Encoding, Memory, StoredMemory, pack_passages, unpack_passages
from emorag.core.memory.passages import cut, passages_of
from emorag.core.memory.query import Hit, Query, Recollection
from emorag.core.memory.ranking.rank import rank
from emorag.core.models import tokens

FLAT = Encoding(np.array([0.6, 0.8], np.float32), np.ones(8, np.float32), "")
texts = st.lists(
    st.sampled_from(["Rain fell. ", "a", "word ", "魔王来了。", "\n", "x" * 90]), max_size=200
)
texts = texts.map("".join)


def numbered(count, mark="w"):
    return " ".join(f"{mark}{number}." for number in range(count))


@given(texts)
def test_passages_are_bounded_and_lose_nothing(text):
    pieces = [text[start:end] for start, end in cut(text)]
    assert "".join(pieces) == text or (not pieces and len(text) <= 500)
    assert all(len(piece) <= 220 for piece in pieces)


@given(texts, texts)
def test_passages_are_stored_as_they_were(text, reply):
    own = passages_of(StoredMemory(1, 1, "", Memory(text, reply=reply), FLAT))
    for before, after in zip(own, unpack_passages(pack_passages(own), 2), strict=True):
        assert before[:3] == after[:3]
        assert np.allclose(before.vector, after.vector, atol=1e-3)


@given(
    st.lists(st.tuples(st.integers(1, 5), st.integers(0, 300)), min_size=1, max_size=12), st.data()
)
def test_any_word_finds_its_passage_through_every_change(changes, data):
    segment, now = Segment(), {}
    for step, (number, size) in enumerate([(n, 1) for n in range(1, 6)] + changes):
        if size:
            now[number] = StoredMemory(number, 1, "", Memory(numbered(size, chr(97 + step))), FLAT)
            segment.put([now[number]])
        else:
            now.pop(number, None)
            segment.keep_only(list(now))
    for stored in now.values():
        word = data.draw(st.sampled_from(stored.memory.text.split()))
        hits = rank([segment], Query(word, FLAT), "adaptive", 10)
        assert sorted(hit.memory_id for hit in hits) == sorted(now)
        found = Recollection(stored, max(hits, key=lambda hit: hit.signals["words"]))
        assert found.hit.memory_id == stored.id
        assert word in (found.passage or stored.memory.text).split()


@given(st.integers(1, 400), st.integers(0, 400), st.integers(150, 2000), st.data())
def test_a_prompt_shows_the_match_and_cuts_no_middle(said, answered, room, data):
    memory = Memory(numbered(said), "Mara", numbered(answered, "r") or None, author="mara")
    stored = StoredMemory(1, 1, "", memory, FLAT)
    number = data.draw(st.sampled_from(range(len(passages_of(stored))) or [None]))
    found = Recollection(stored, Hit(1, 0, 0, passage=number))
    text, kept = MemoryPrompt("Ivy", str, None).write([found], room + 100, room)
    assert kept and tokens.estimate(text) <= room + 100
    assert (found.passage or memory.text) in text
    for line in text.splitlines()[1:-1]:
        shown = line.split(": ", 1)[1].strip("… ")
        assert shown in memory.text or shown in memory.reply
