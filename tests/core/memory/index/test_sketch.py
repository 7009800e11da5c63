import sys
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from emorag.core.arrays import unit
from emorag.core.memory.index import pieces
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.index.sketch import Probe
from emorag.core.memory.memory import Encoding, Memory, StoredMemory
from emorag.core.memory.query import Query
from emorag.core.memory.ranking import published
from emorag.core.memory.ranking.rank import rank
from emorag.core.memory.ranking.strategies import PUBLISHED, STRATEGIES
from tests.support.made_up_banks import World

seeds = st.integers(0, 10_000)


def both_ways(segments, query, strategy, k):
    for threshold in (0, sys.maxsize):
        with (
            patch.object(pieces, "SKETCH_FROM", threshold),
            patch.object(published, "SKETCH_FROM", threshold),
        ):
            hits = rank(segments, query, strategy, k)
        yield hits


def scores(hits):
    return sorted(hit.semantic_distance + hit.emotion_distance for hit in hits)


def plain_segment(vectors):
    segment, flat = Segment(), np.ones(8, np.float32)
    encodings = [Encoding(vector, flat, "") for vector in vectors]
    segment.put([StoredMemory(n, 1, "", Memory("x"), e) for n, e in enumerate(encodings, 1)])
    return segment, encodings


@given(seeds, st.integers(1, 1100), st.integers(1, 20), st.sampled_from([1, 30]))
def test_no_estimate_is_further_off_than_it_says(seed, width, size, outlier):
    vectors = np.random.default_rng(seed).normal(size=(size + 1, width)).astype(np.float32)
    vectors[:, 0] *= outlier
    vectors = unit(vectors)
    vectors[0] = 0
    segment, _ = plain_segment(vectors)
    # A vector along a row's own rounding error is the worst case.
    rounded = (segment.sketch.codes.values[1] - np.float32(128)) * segment.sketch.steps.values[1]
    for vector in (*vectors, unit(vectors[1] - rounded)):
        estimates, error = segment.sketch.products(Probe(vector))
        assert np.abs(estimates - vectors @ vector).max() <= error < 0.2


@pytest.mark.parametrize("in_a_file_from", [sys.maxsize, 300], ids=["in memory", "in a file"])
@settings(max_examples=4, derandomize=True, deadline=None, phases=[Phase.generate])
@given(seeds, st.sampled_from([17, 64, 384]), st.integers(1, 3), st.integers(1, 25))
def test_the_sketch_ranks_as_a_full_scan_does_through_every_change(
    in_a_file_from, seed, width, parts, k
):
    world, random = World(seed, width), np.random.default_rng(seed)
    segments, stored = [Segment() for _ in range(parts)], {}
    agreed = []

    def put(memories):
        stored.update({memory.id: memory for memory in memories})
        for number, segment in enumerate(segments):
            with patch("emorag.core.memory.index.vectors.IN_A_FILE_FROM", in_a_file_from):
                segment.put([memory for memory in memories if memory.id % parts == number])

    def check(**hiding):
        for query in (replace(query, **hiding) for query in world.queries(5)):
            for strategy in STRATEGIES:
                fast, full = both_ways(segments, query, strategy.name, k)
                meanings = {hit.memory_id: hit.signals.get("meaning") for hit in full}
                if strategy.name in PUBLISHED:
                    # Scores rather than ids, as the last digit may settle a near tie either way.
                    assert scores(fast) == pytest.approx(scores(full), abs=1e-5)
                else:
                    assert len(fast) == len(full)
                    agreed.extend(hit.memory_id in meanings for hit in fast)
                for hit in fast:
                    assert hit.memory_id not in query.excluded
                    vector = stored[hit.memory_id].encoding.semantic
                    exact = np.linalg.norm(vector - query.encoding.semantic)
                    assert hit.semantic_distance == pytest.approx(exact, abs=1e-5)
                    if meanings.get(hit.memory_id) is not None:
                        assert abs(hit.signals["meaning"] - meanings[hit.memory_id]) < 0.1

    put(world.memories(1, 600))
    check()
    put(world.memories(601, 400))
    put(world.memories(1001, 1))
    check()
    put([memory for memory in world.memories(1, 1001) if random.random() < 0.3])
    check()
    stored = {number: memory for number, memory in stored.items() if random.random() < 0.7}
    for segment in segments:
        segment.keep_only(list(stored))
    check()
    check(excluded=set(random.integers(1, 1002, 300).tolist()), newest=900)
    check(newest=5)
    check(newest=0)
    assert np.mean(agreed) >= 0.9


@pytest.mark.parametrize("name", [name for name in PUBLISHED if name not in ("c-m", "s-s")])
def test_memories_that_round_alike_are_still_told_apart(name):
    vectors = np.zeros((300, 4), np.float32)
    vectors[:, 0], vectors[:, 1] = 1, np.linspace(0, 0.003, 300)
    segment, encodings = plain_segment(unit(vectors))
    query = Query("", replace(encodings[0], semantic=np.array([0, 1, 0, 0], np.float32)))
    for hits in both_ways([segment], query, name, 3):
        assert [hit.memory_id for hit in hits] == [300, 299, 298]


def test_a_file_of_vectors_frees_memory_and_shows_none_of_them(monkeypatch, tmp_path):
    vectors = unit(np.random.default_rng(0).normal(size=(50, 384)).astype(np.float32))
    held, _ = plain_segment(vectors)
    file = tmp_path / "vectors"
    monkeypatch.setattr("emorag.core.memory.index.vectors.IN_A_FILE_FROM", 50)
    monkeypatch.setattr("tempfile.TemporaryFile", partial(file.open, "w+b"))
    segment, _ = plain_segment(vectors)
    assert segment.nbytes < held.nbytes / 3
    assert len(file.read_bytes()) == vectors.nbytes
    assert not any(vector[:4].tobytes() in file.read_bytes() for vector in vectors)
    segment.keep_only(range(2, 51))
    vectors[0] = 0
    assert np.array_equal(segment.semantic.read(np.arange(50)), vectors)
    assert segment.vector_sum == pytest.approx(vectors.sum(axis=0), abs=1e-5)
