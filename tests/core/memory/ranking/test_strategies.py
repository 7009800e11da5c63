import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.arrays import unit
from emorag.core.errors import InputError
from emorag.core.memory.index.segment import Segment
from emorag.core.memory.memory import Encoding, Memory, StoredMemory
from emorag.core.memory.query import Query
from emorag.core.memory.ranking.rank import rank
from emorag.core.memory.ranking.strategies import PUBLISHED, STRATEGIES, strategy_named


def naive(name, s, e, k):
    rows = [row for row in range(len(s)) if math.isfinite(s[row])]
    by_s, by_e = (lambda row: s[row]), (lambda row: e[row])
    return {
        "semantic": sorted(rows, key=by_s),
        "c-a": sorted(rows, key=lambda row: s[row] + e[row]),
        "c-m": sorted(rows, key=lambda row: s[row] * e[row]),
        "s-c": sorted(sorted(rows, key=by_s)[: 2 * k], key=by_e),
        "s-s": sorted(sorted(rows, key=by_e)[: 2 * k], key=by_s),
    }[name][:k]


# Sixteenths are exact in float32 and tie often.
distance = st.integers(0, 32).map(lambda n: n / 16)
pairs = st.lists(st.tuples(distance, distance) | st.just((math.inf, math.inf)), max_size=80)


@pytest.mark.parametrize("name", PUBLISHED)
@given(pairs, st.integers(1, 30))
def test_each_strategy_equals_its_formula(name, pairs, k):
    s, e = np.array(pairs, dtype=np.float32).reshape(-1, 2).T
    assert PUBLISHED[name](s, e, k).tolist() == naive(name, s.tolist(), e.tolist(), k)


def encoding(random):
    semantic = unit(random.normal(size=16).astype(np.float32))
    return Encoding(semantic, random.uniform(1, 10, 8).astype(np.float32), "local")


def cosine_distance(a, b):
    return 1 - sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


@pytest.mark.parametrize("name", PUBLISHED)
@given(seed=st.integers(0, 10_000), size=st.integers(1, 60), k=st.integers(1, 12))
def test_segments_rank_as_a_loop_over_raw_vectors_does(name, seed, size, k):
    random = np.random.default_rng(seed)
    stored = [StoredMemory(i + 1, 1, "", Memory("x"), encoding(random)) for i in range(size)]
    excluded = [memory.id for memory in stored if random.random() < 0.2]
    segments = [Segment(), Segment()]
    for memory in stored:
        segments[memory.id % 2].put([memory])
    query = encoding(random)
    s = [
        math.inf if memory.id in excluded else math.dist(memory.encoding.semantic, query.semantic)
        for memory in stored
    ]
    e = [cosine_distance(m.encoding.emotion.tolist(), query.emotion.tolist()) for m in stored]

    hits = rank(segments, Query("", query, excluded), name, k)

    expected = naive(name, s, e, k)
    assert [hit.memory_id - 1 for hit in hits] == expected
    assert [h.semantic_distance for h in hits] == pytest.approx([s[i] for i in expected], abs=1e-5)
    assert [h.emotion_distance for h in hits] == pytest.approx([e[i] for i in expected], abs=1e-5)


def test_names_take_any_case_and_an_alias():
    for strategy in STRATEGIES:
        assert strategy_named(strategy.name.upper()) == strategy.name
        assert strategy_named(strategy.alias.title()) == strategy.name
    with pytest.raises(InputError, match="s-s"):
        strategy_named("best")
