"""The background job that works notes and summaries out again, after their lines have changed."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.note import MAX_NOTE_CHARACTERS, Note
from emorag.core.chronicle.note_checking import is_supported
from emorag.core.chronicle.sources import Sources, is_same, still_standing
from emorag.core.chronicle.summary import add_summary
from emorag.core.chronicle.summary_request import MATERIAL, SummaryRequest
from emorag.core.errors import ModelError
from emorag.core.memory.scope import STORY, story_of
from emorag.core.models import tokens
from emorag.core.models.answers import objects
from emorag.core.models.chat import ChatModel, instruct
from emorag.core.places.place import Place
from emorag.core.removal import changes
from emorag.core.storage.database import Database
from emorag.core.storage.story import lines, notes, summaries
from emorag.core.storage.story.sources import NOTE, SUMMARY, Ref
from emorag.core.text.quoting import spoken

_CHECK_NOTES = f"""{MATERIAL}Some lines were corrected or taken back after these notes were taken \
from them. Each note comes with its lines as they stand now. Answer with one JSON object and \
nothing else:
{{"notes": [{{"number": 1, "note": "…"}}]}}

note: the same words if the lines still bear the note out. If they say something else now, or the \
note is marked as lost, the fact that they give on its topic, in at most 15 of their own words. \
If they give none, null."""
_NOTES_PER_CALL, _TOKENS_PER_NOTE = 6, 60
# A summary is worked out from the last version before the change, and at most this many lines
# for each token of the context. That bounds the cost of a change early in a very long scene.
_LINES_PER_TOKEN = 1 / 8
_PAGE_SHARE = 0.7


def place_with(community: str, conversation: str, scope: str) -> Place:
    """The place that gave a record its scope, whatever has become of that channel since."""
    outer = scope.partition(STORY)[0]
    room = outer.partition("/")[2] if outer.startswith("room:") else None
    private = outer.startswith("private:")
    return Place(conversation, community, private, room, story=story_of(scope))


@dataclass(frozen=True)
class Rework:
    database: Database
    place: Place
    character: Character
    model: ChatModel
    context: int

    async def run(self) -> None:
        """Raises `ModelError` for an answer that cannot be used, so that the job is tried again."""
        db, key, most = self.database, self.character.key, _NOTES_PER_CALL
        try:
            while found := await notes.outdated_at(db, self.place, key, most):
                await self._check(found)
        except ModelError:
            await self._summarise()
            raise
        await self._summarise()

    async def _summarise(self) -> None:
        while await self._summarise_a_page():
            pass

    async def _check(self, found: Sequence[Note]) -> None:
        db, place = self.database, self.place
        cited = await notes.cited_lines(db, [note.id for note in found])
        said = await lines.by_id(db, [line for own in cited.values() for line in own])
        behind = {note: [said[n] for n in cited[note.id] if n in said] for note in found}
        answer = await self.model.complete(
            instruct(_CHECK_NOTES, await asyncio.to_thread(self._listed, behind)),
            max_tokens=_TOKENS_PER_NOTE * (len(found) + 1),
            temperature=0,
        )
        texts = await asyncio.to_thread(self._read, answer.text, behind)
        held = Sources(place, self.character.key, quoted=[*said.values()], notes=found)
        async with db.transaction() as tx:
            await tx.lock(place.community)
            if is_same(held, await still_standing(tx, held)):
                await notes.set_outdated(tx, [note.id for note in found], False)
                await changes.reword(tx, place.community, {r: t for r, t in texts.items() if t})
                await changes.discard(tx, place.community, [r for r in texts if not texts[r]])

    def _listed(self, behind: Mapping[Note, Sequence[Line]]) -> str:
        room = int(self.context * _PAGE_SHARE) // max(1, sum(map(len, behind.values())))
        return "\n\n".join(
            f"Note {number}, {spoken(f'({note.topic})', note.text or '[lost]')}\n"
            + "\n".join(tokens.clip(spoken(line.speaker, line.text), room) for line in own)
            for number, (note, own) in enumerate(behind.items(), start=1)
        )

    def _read(self, answer: str, behind: Mapping[Note, Sequence[Line]]) -> dict[Ref, str]:
        """A note that the model passes over stays as it is. An empty one is to go."""
        if not any(isinstance(each.get("notes"), list) for each in objects(answer)):
            raise ModelError("The model did not say which notes still hold.")
        given = {
            str(each.get("number")): each["note"] for each in objects(answer) if "note" in each
        }
        texts = {}
        for number, (note, own) in enumerate(behind.items(), start=1):
            text = " ".join(str(given.get(str(number), note.text) or "").split())
            evidence = " ".join(line.text for line in own)
            names = " ".join([self.character.name, *(line.speaker for line in own)])
            holds = len(text) <= MAX_NOTE_CHARACTERS and is_supported(
                text, evidence, names, note.text
            )
            texts[Ref(NOTE, note.id)] = text if holds or not text else note.text
        return texts

    async def _summarise_a_page(self) -> bool:
        """Returns whether there is more to do."""
        db, place, key = self.database, self.place, self.character.key
        stale = await summaries.outdated_at(db, place, key)
        if not stale:
            return False
        earlier = await summaries.of(db, place, key, outdated_too=False)
        most, end = int(self.context * _LINES_PER_TOKEN), max(stale.values()) + 1
        left = await lines.recent(db, place, key, most, end, earlier.through_line)
        if not left:
            async with db.transaction() as tx:
                await changes.discard(tx, place.community, [Ref(SUMMARY, each) for each in stale])
            return True
        asked = await asyncio.to_thread(self._page, earlier.text, left)
        answer = await self.model.complete(
            asked.messages, max_tokens=asked.max_tokens, temperature=0.3
        )
        if not (text := (await asyncio.to_thread(asked.read, answer)).summary):
            raise ModelError("The model's summary was not about the scene.")
        held = Sources(place, key, asked.lines, summary=earlier)
        async with db.transaction() as tx:
            await tx.lock(place.community)
            if is_same(held, await still_standing(tx, held)):
                return await add_summary(tx, held, text)
        return True

    def _page(self, earlier: str, left: Sequence[Line]) -> SummaryRequest:
        costs = accumulate(tokens.estimate(spoken(e.speaker, e.text)) + 3 for e in left)
        count = max(1, sum(cost <= self.context * _PAGE_SHARE for cost in costs))
        return SummaryRequest(self.character.name, earlier, left[:count], None, 0, self.context)
