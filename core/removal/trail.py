"""Follows distinctive words through the prompts that held them. Nothing is written here."""

import asyncio
import json
import time
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from emorag.core.memory.scope import CANON, community_of
from emorag.core.removal.sentences import Loss
from emorag.core.removal.terms import (
    MAYBE,
    SURE,
    Keys,
    keys_in,
    keys_of,
    keys_of_name,
    shared,
    terms,
)
from emorag.core.storage.database import Reader
from emorag.core.storage.story import sources
from emorag.core.storage.story.sources import COPY, LINE, WRITTEN, Ref, Source, Text

NO_ID = Ref(WRITTEN, 0)
# Any one origin is reason enough for a word to stay, so the nearest few will do.
_MOST_ORIGINS = 3


class _Held(NamedTuple):
    """One thing in a prompt."""

    ref: Ref
    author: str
    """Empty unless a player wrote it."""
    keys: Keys
    is_name: bool = False
    is_stored: bool = False
    """Whether the keys come from the reader's own list of sources, and not from a text."""


@dataclass
class Trail:
    """It reads each text once, so it shows them as they were before the change that it is for."""

    db: Reader
    community: str
    removed: Collection[Ref] = ()
    """The texts that may no longer be repeated."""
    person: str | None = None
    """Whoever is being erased. All that they wrote counts as removed."""
    answers: Collection[Ref] = ()
    """The replies that go along. Only what a person typed into them counts as removed."""
    texts: dict[Ref, Text] = field(default_factory=dict)
    _parts: dict[Ref, tuple[_Held, _Held]] = field(default_factory=dict)
    _listed: dict[Ref, list[Source]] = field(default_factory=dict)
    _held: dict[Ref, list[_Held]] = field(default_factory=dict)
    _profiles: dict[int | None, Keys] = field(default_factory=dict)

    async def load(self, refs: Collection[Ref]) -> list[Ref]:
        """Returns those that exist, each kind from the oldest on."""
        self.texts |= await sources.texts(self.db, [r for r in refs if r not in self.texts])
        return sorted(ref for ref in refs if ref in self.texts)

    async def readers(self, refs: Collection[Ref]) -> list[Ref]:
        """A community's changes to a character's past stop short of its members' private chats."""
        held = {ref: self.texts[ref] for ref in await self.load(refs)}
        canon = [pair for pair in held.items() if self.community and pair[1].scope == CANON]
        found = await sources.readers_of(self.db, held.items() - canon)
        for ref in await self.load(await sources.readers_of(self.db, canon)):
            if community_of(self.texts[ref].scope) in ("", self.community):
                found.add(ref)
        return await self.load(found)

    async def keys(self, refs: Collection[Ref]) -> dict[Ref, Keys]:
        found = await self.load(refs)
        if new := [ref for ref in found if ref not in self._parts]:
            self._parts |= await asyncio.to_thread(lambda: {r: self._parts_of(r) for r in new})
        return {ref: self._parts[ref][0].keys for ref in found}

    def _parts_of(self, ref: Ref) -> tuple[_Held, _Held]:
        text = self.texts[ref]
        author = "" if text.character_key else text.author
        name = _Held(ref, author, keys_of_name(text.speaker), is_name=True)
        return _Held(ref, author, keys_in(text.text)), name

    async def losses(
        self, lost: Mapping[Ref, Keys], readers: Collection[Ref], names: Keys
    ) -> dict[Ref, Loss]:
        """What each text has only from the `lost` keys of others, and where it has the `names`.

        A text that has them passes them on, so its own readers are looked at in turn.
        """
        taken, found, named = dict(lost), dict[Ref, Loss](), set[Ref]()
        while readers:
            passed_on = set()
            await self.read_prompts(readers)
            for reader, own in (await self.keys(readers)).items():
                await asyncio.sleep(0)
                loss, naming = await self._loss(reader, own, taken, names)
                if (loss.keys or loss.names) and loss != found.get(reader):
                    found[reader], taken[reader] = loss, {**loss.keys, **lost.get(reader, {})}
                    passed_on |= {reader, *(naming - named)}
                    named |= naming
            readers = await self.readers(passed_on)
        return found

    async def _loss(
        self, reader: Ref, own: Keys, taken: Mapping[Ref, Keys], names: Keys
    ) -> tuple[Loss, set[Ref]]:
        """Also returns the texts in its prompt that have one of the names."""
        gone, standing, namesakes, naming = dict[str, int](), set[str](), set[str](), set[Ref]()
        for each in self._held[reader]:
            if not (both := each.keys.keys() & own.keys()):
                continue
            theirs = taken.get(each.ref, {})
            if self._is_removed(each):
                gone |= shared(own, each.keys)
            elif each.is_name:
                namesakes |= both
            else:
                gone |= shared(own, {key: theirs[key] for key in both & theirs.keys()})
                standing |= both - theirs.keys()
                naming |= {each.ref} if both & names.keys() else set()
        if not (gone.keys() - standing or shared(own, names)):
            return Loss({}, {}), naming
        # Every prompt also has the profile, the names of those present and the date.
        namesakes |= (await self._profile(self.texts[reader].character_key)).keys()
        present = await sources.company(self.db, reader)
        namesakes.update(
            await asyncio.to_thread(lambda: [k for n in present for k in keys_of_name(n)])
        )
        namesakes.add(time.strftime("%Y"))
        text, spared = self.texts[reader].text, standing | namesakes | names.keys()
        return await asyncio.to_thread(Loss.of, text, gone, spared, names, namesakes), naming

    def _is_removed(self, held: _Held) -> bool:
        is_theirs = held.ref in self.removed or bool(held.author and held.ref in self.answers)
        return held.author == self.person or (is_theirs and not held.is_name)

    def sources_after(
        self, reader: Ref, text: str, changed: Collection[Ref], gone: Collection[Ref]
    ) -> list[Source] | None:
        """The reader's sources, once its own text is `text` and some others are changed or gone.

        It can no longer be compared with those, so it keeps the words that it shares with them,
        and whose they are. What a model only repeated is put down to where the model had it from.
        Read all their prompts first, and call this in a thread. None means the same as before.
        """
        held = [e for e in self._held[reader] if e.is_stored or e.ref in changed]
        found = terms(text) if held else []
        own = keys_of(found)
        standing = (e for e in self._held[reader] if not (e.is_stored or e.ref in changed))
        origins = Counter(key for e in standing if not e.is_name for key in shared(own, e.keys))
        kept: defaultdict[tuple[Ref, str], dict[str, int]] = defaultdict(dict)
        followed: defaultdict[Ref, set[str]] = defaultdict(set)
        todo = deque((each, set(shared(own, each.keys))) for each in held)
        while todo:
            each, words = todo.popleft()
            words = {key for key in words if origins[key] < _MOST_ORIGINS}
            if not words or self._is_removed(each):
                continue
            is_repeated = each.ref in changed and self.texts[each.ref].character_key
            if each.author or each.is_name or not is_repeated:
                whose = NO_ID if each.ref in gone or each.is_name else each.ref, each.author
                origins.update(words - kept[whose].keys())
                kept[whose] |= dict.fromkeys(words, SURE)
            elif new := words - followed[each.ref]:
                followed[each.ref] |= new
                behind = self._held[each.ref]
                todo += ((e, had) for e in behind if (had := new & e.keys.keys()))
                # The model made a word up only if it was given no spelling of it at all.
                given = set[str]().union(*(own.keys() & e.keys.keys() for e in behind))
                given.update(*(term.keys for term in found if term.keys & given))
                kept[NO_ID, ""] |= dict.fromkeys(new - given, SURE)
        after = [each for each in self._listed[reader] if each.words is None]
        after += (stored(*whose, words) for whose, words in kept.items() if words)
        return None if set(after) == set(self._listed[reader]) else after

    async def read_prompts(self, readers: Collection[Ref]) -> None:
        listed = await sources.of_each(self.db, [r for r in readers if r not in self._held])
        named = await sources.named_by(self.db, listed)
        known = await self.keys(set[Ref]().union(*named.values()))

        def held_by(reader: Ref) -> list[_Held]:
            refs = sorted((named[reader] & known.keys()) - {reader}, reverse=True)
            parts = [part for ref in refs for part in self._parts[ref]]
            return parts + [_words_of(each) for each in listed[reader] if each.words is not None]

        self._listed |= listed
        self._held |= await asyncio.to_thread(lambda: {r: held_by(r) for r in listed})

    async def _profile(self, character: int | None) -> Keys:
        if character not in self._profiles:
            found = await sources.profiles(self.db, character or 0, self.community)
            self._profiles[character] = await asyncio.to_thread(
                lambda: keys_in("\n".join(_strings([json.loads(each) for each in found])))
            )
        return self._profiles[character]


def _words_of(source: Source) -> _Held:
    if source.kind == COPY:
        ref = Ref(LINE, source.source_id) if source.source_id else NO_ID
        return _Held(ref, source.author, keys_in(source.words or ""), is_stored=True)
    weights = (word.partition(":") for word in (source.words or "").split())
    keys = {key: int(weight or MAYBE) for key, _, weight in weights}
    return _Held(Ref(source.kind, source.source_id), source.author, keys, is_stored=True)


def stored(ref: Ref, author: str, keys: Keys) -> Source:
    """Each key is followed by its weight. Those from an older release have none."""
    words = " ".join(f"{key}:{weight}" for key, weight in sorted(keys.items()))
    return Source(ref.kind, ref.id, author=author, words=words)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
