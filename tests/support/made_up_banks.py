"""Seeded synthetic memories and queries, with the unevenness that makes real ones hard to scan."""

from itertools import pairwise
from string import ascii_lowercase

import numpy as np

from emorag.core.arrays import Floats, Indices, Mask, unit
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST
from emorag.core.memory.memory import Encoding, Memory, StoredMemory
from emorag.core.memory.query import Query

_TOPICS, _VOCABULARY, _SPEAKERS, _STORIES = 500, 20_000, 200, 50
_MAIN_AXES = 64
_SCENE_TURNS = 8
_START, _SPAN_SECONDS = 1.7e9, 6e7


class World:
    """Vectors share a common direction, cluster by topic and vary most along a few axes."""

    def __init__(self, seed: int, width: int = 384) -> None:
        self._random = np.random.default_rng(seed)
        self._axes = unit(self._normal(_MAIN_AXES, width))
        self._axes /= np.sqrt(np.arange(1, _MAIN_AXES + 1, dtype=np.float32))[:, None]
        common = 1.5 * unit(self._normal(1, width))
        self._centres = common + 0.8 * self._normal(_TOPICS, _MAIN_AXES) @ self._axes
        self._words = self._made_up_words(_VOCABULARY)
        self._names = [word.title() for word in self._made_up_words(_SPEAKERS)]

    def memories(self, first_id: int, count: int) -> list[StoredMemory]:
        """In scenes of a few turns, which keep to one topic and one story."""
        scene = np.arange(count) // _SCENE_TURNS
        topics, stories = self._zipf(_TOPICS, count)[scene], self._zipf(_STORIES, count)[scene]
        charged = self._random.random(count) < 0.4
        lengths = 2 + self._random.geometric(1 / 14, count)
        asking = (self._random.random(count) < 0.25).tolist()
        times = (_START + _SPAN_SECONDS * self._random.random(count)[scene]).tolist()
        speakers = self._zipf(_SPEAKERS, count).tolist()
        memories = [
            Memory(text + ".?"[asks], self._names[speaker], time=time, story=str(story))
            for text, asks, speaker, time, story in zip(
                self._texts(lengths), asking, speakers, times, stories.tolist(), strict=True
            )
        ]
        encodings = self._encodings(topics, charged)
        return [
            StoredMemory(first_id + at, 0, "", memory, encodings[at])
            for at, memory in enumerate(memories)
        ]

    def queries(self, count: int) -> list[Query]:
        """Every other one is charged. Some ask, and some name a speaker or a month."""
        encodings = self._encodings(self._zipf(_TOPICS, count), np.arange(count) % 2 == 1)
        texts = self._texts(self._random.integers(3, 13, count))
        names = [self._names[speaker] for speaker in self._zipf(_SPEAKERS, count)]
        forms = ("{0}.", "{0}?", "What did {1} say about {0}?", "{0}!", "Was {0} in March?")
        return [
            Query(forms[at % len(forms)].format(texts[at], names[at]), encodings[at])
            for at in range(count)
        ]

    def _encodings(self, topics: Indices, charged: Mask) -> list[Encoding]:
        count, width = len(topics), self._axes.shape[1]
        vectors = self._centres[topics] + 0.6 * self._normal(count, _MAIN_AXES) @ self._axes
        vectors += self._normal(count, width) / width**0.5
        logits = 0.8 * self._normal(count, len(EMOTIONS)) - 3.5
        strongest = self._zipf(len(EMOTIONS), count)
        logits[np.arange(count), strongest] += charged * self._random.uniform(2, 6, count)
        scores = LOWEST + (HIGHEST - LOWEST) / (1 + np.exp(-logits))
        return [Encoding(*pair, "") for pair in zip(unit(vectors), scores, strict=True)]

    def _texts(self, lengths: Indices) -> list[str]:
        words = [self._words[at] for at in self._zipf(_VOCABULARY, int(lengths.sum())).tolist()]
        return [" ".join(words[a:b]) for a, b in pairwise([0, *lengths.cumsum().tolist()])]

    def _made_up_words(self, count: int) -> list[str]:
        return ["".join(word) for word in self._random.choice(list(ascii_lowercase), (count, 6))]

    def _zipf(self, kinds: int, count: int) -> Indices:
        shares = 1 / np.arange(1, kinds + 1)
        return self._random.choice(kinds, count, p=shares / shares.sum())

    def _normal(self, rows: int, width: int) -> Floats:
        return self._random.standard_normal((rows, width), np.float32)
