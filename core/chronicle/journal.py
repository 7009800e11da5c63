"""The records that some characters know in one place, and which of them bear on a text."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
import regex
from anyascii import anyascii
from cachetools import LRUCache

from emorag.core.arrays import Floats
from emorag.core.chronicle.record import ARC, CHAPTER, MOST_ON_A_SHEET, THREAD, Record
from emorag.core.memory.index.terms import name_terms, term_weights, terms
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader
from emorag.core.storage.story import records
from emorag.core.text.words import fold

BEARS = 2.5
"""A record that scores less is only the best of what there was."""
# What each sign counts for, in standard deviations of meaning.
_WORDS, _NAMED, _SAME_SUBJECT = 2.0, 2.5, 0.3
_LEAST_SPREAD, _WORDS_IN_A_FACT = 0.08, 30
_WORD = regex.compile(r"\w{3,}")
_NAME_LETTERS = 4
_MOST_KEPT = 30_000


class Journal:
    """It never changes. Its first search takes a while, so use a thread."""

    def __init__(self, known: Iterable[Record]) -> None:
        in_order = sorted(known, key=lambda record: (record.since, record.id))
        self.records = {e.id: e for e in in_order if not (e.kind == ARC and e.outdated)}
        written = [each for each in self.records.values() if each.text]
        replaced = set[int]().union(*(each.replaces for each in written))
        standing = [each for each in written if each.id not in replaced]
        self.facts = [each for each in standing if each.is_fact]
        """What holds now, oldest first."""
        self.story = [each for each in standing if not each.is_fact]
        """The whole story in order: arcs, and the chapters that are in none."""
        corrected = set[int]().union(*(e.replaces for e in written if e.kind == CHAPTER))
        self.chapters = [e for e in written if not e.is_fact and e.id not in corrected]
        """Those of the story, and all that are folded into its arcs."""

    def past(self, fact: Record) -> list[Record]:
        """What was true before, the latest first."""
        earlier = (self.records[number] for number in fact.replaces if number in self.records)
        return sorted((e for e in earlier if e.text), key=lambda e: (e.since, e.id), reverse=True)

    @cached_property
    def open_threads(self) -> list[Record]:
        return [each for each in self.facts if each.kind == THREAD and not each.is_over]

    def scores(self, text: str, vectors: Sequence[Floats]) -> dict[int, float]:
        """By id, how much each fact and chapter bears on a text with those vectors."""
        return self._index.scores(text, vectors) if self.facts or self.chapters else {}

    @cached_property
    def _index(self) -> "_Index":
        return _Index([*self.facts, *self.chapters])


def subject_of(fact: Record) -> tuple[str, str]:
    """A player stays the same under a new display name."""
    return (
        (fact.person, fact.persona)
        if fact.person and fact.kind != THREAD
        else ("", fold(fact.about))
    )


def on_sheets(ranked: Iterable[Record]) -> list[Record]:
    """The first few on each subject."""
    sheets: defaultdict[tuple[str, str], int] = defaultdict(int)
    kept = []
    for each in ranked:
        sheets[subject := subject_of(each)] += 1
        if sheets[subject] <= MOST_ON_A_SHEET or not each.is_fact:
            kept.append(each)
    return kept


class _Index:
    def __init__(self, searched: Sequence[Record]) -> None:
        self._ids = [each.id for each in searched]
        self._words: defaultdict[int, list[int]] = defaultdict(list)
        self._names: defaultdict[object, list[int]] = defaultdict(list)
        subjects: dict[object, int] = {}
        self._subjects = np.array(
            [
                subjects.setdefault(subject_of(e) if e.is_fact else e.id, len(subjects))
                for e in searched
            ]
        )
        for at, each in enumerate(searched):
            for word in _terms_of(each.whole):
                self._words[word].append(at)
            for name in _name_keys(each.about) if each.is_fact and each.kind != THREAD else ():
                self._names[name].append(at)
        # A chapter has many words, and so shares some with any text.
        lengths = np.array([len(_terms_of(each.whole)) for each in searched])
        self._brevity = np.sqrt(_WORDS_IN_A_FACT / np.maximum(lengths, _WORDS_IN_A_FACT))
        self._encoded = [at for at, each in enumerate(searched) if each.semantic is not None]
        self._vectors = np.array([searched[at].semantic for at in self._encoded], np.float32)

    def scores(self, text: str, vectors: Sequence[Floats]) -> dict[int, float]:
        count = len(self._ids)
        scores, named = np.zeros(count), np.zeros(count)
        if self._encoded and vectors and len(vectors[0]) == self._vectors.shape[1]:
            near = (self._vectors @ np.array(vectors, np.float32).T).max(axis=1)
            scores[self._encoded] = (near - near.mean()) / max(near.std(), _LEAST_SPREAD)
        weights = term_weights(text)
        # A long text shares some word with nearly every record.
        per_word = _WORDS / math.sqrt(max(1, len(weights) / 8)) / math.log(count + 1)
        for word, weight in weights.items():
            if having := self._words.get(word):
                rarity = math.log((count + 1) / len(having))
                scores[having] += per_word * weight * rarity * self._brevity[having]
        for key in {*(word for word in weights if weights[word] == 1), *_starts(text)}:
            if having := self._names.get(key):
                share = _NAMED / len(set(self._subjects[having].tolist()))
                named[having] = np.maximum(named[having], share)
        best = np.zeros(count)
        np.maximum.at(best, self._subjects, scores)
        scores += named + _SAME_SUBJECT * best[self._subjects]
        return dict(zip(self._ids, scores.tolist(), strict=True))


@lru_cache(maxsize=2**14)
def _terms_of(text: str) -> frozenset[int]:
    return frozenset(terms(text))


@lru_cache(maxsize=2**12)
def _name_keys(name: str) -> frozenset[object]:
    """The article of a title is no part of the name."""
    words = _WORD.findall(name)
    proper = (w for w in words if w[0].isupper() and (len(words) == 1 or len(w) >= _NAME_LETTERS))
    return frozenset((*name_terms(name), *_starts(" ".join(proper))))


def _starts(text: str) -> set[str]:
    """How each word starts in Latin letters, which finds a name in any script and case."""
    return {anyascii(word).lower()[:_NAME_LETTERS] for word in _WORD.findall(text)}


class Journals:
    """Keeps the journals in use. Each is checked against the database whenever it is asked for."""

    def __init__(self, database: Reader) -> None:
        self._database = database
        self._kept: LRUCache[object, tuple[object, Journal]] = LRUCache(
            _MOST_KEPT, lambda kept: min(_MOST_KEPT, len(kept[1].records) + 10)
        )

    async def of(self, place: Place, characters: Collection[int], to_all: bool = True) -> Journal:
        """What all those characters know, or else what any of them does."""
        db, key = self._database, (place.visible_scopes, frozenset(characters), to_all)
        # Ids never come back and edits only grow, so no change leaves all three as they were.
        totals = "COUNT(*), SUM(id), SUM(edits)"
        state = tuple((await records.known_to(db, place, characters, to_all, totals))[0])
        before, journal = self._kept.get(key, ((0, None, None), Journal(())))
        if state != before:
            rows = await records.known_to(db, place, characters, to_all, "id, edits")
            same = _unchanged(journal.records, {row["id"]: row["edits"] for row in rows})
            new = await records.by_id(db, (row["id"] for row in rows if row["id"] not in same))
            journal = await asyncio.to_thread(Journal, [*same.values(), *new.values()])
            self._kept[key] = state, journal
        return journal


def _unchanged(known: Mapping[int, Record], edits: Mapping[int, int]) -> dict[int, Record]:
    return {number: each for number, each in known.items() if edits.get(number) == each.edits}
