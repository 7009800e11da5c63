"""The turn pipeline: lines come in, a character answers, and everyone present remembers."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from emorag.core.cast.character import Character
from emorag.core.conversation.actor import Actor, Cue
from emorag.core.conversation.line import Line
from emorag.core.conversation.summary import WINDOW_LINES, request_if_due
from emorag.core.emotion.mood import TURNS_THAT_COUNT, Mood, mood_after
from emorag.core.emotion.rerating import RERATE
from emorag.core.memory.bank import Bank, Recollection
from emorag.core.memory.encoder import Encoder, joined
from emorag.core.memory.memory import Encoding, Memory
from emorag.core.memory.query import Hit
from emorag.core.memory.scope import Place
from emorag.core.metrics import STAGE_SECONDS
from emorag.core.models.chat import ChatModel, OnText
from emorag.core.storage import jobs, lines, members, memories, mutes, summaries
from emorag.core.storage.database import Database, Transaction

_PINS_IN_PROMPT = 6


@dataclass(frozen=True)
class Scene:
    place: Place
    cast: Sequence[Character]
    strategy: str
    models: Sequence[ChatModel]
    """The one to use, then any to fall back on."""
    note: str | None = None

    @property
    def keys(self) -> list[int]:
        return [character.key for character in self.cast]


@dataclass(frozen=True)
class Heard:
    """Players' lines that are encoded and not yet stored."""

    lines: Sequence[Line] = ()
    encodings: Sequence[Encoding] = ()


@dataclass(frozen=True)
class Turn:
    """An answer that is ready, and not yet stored."""

    scene: Scene
    heard: Heard
    cue: Cue
    reply: str
    recalled: list[Recollection]
    of_cue: Encoding
    of_reply: Encoding


@dataclass(frozen=True)
class Explanation:
    speaker: str
    strategy: str
    query_emotion: list[float]
    recalled: list[Recollection]


def _memory_of(line: Line, place: Place, reply: str | None = None) -> Memory:
    return Memory(
        line.text,
        line.speaker,
        reply,
        time=line.said_at,
        story=place.conversation,
        author=line.author,
        line_id=line.id,
    )


class Stage:
    def __init__(
        self, database: Database, bank: Bank, encoder: Encoder, actor: Actor, rerates: bool
    ) -> None:
        self._database = database
        self._bank = bank
        self._encoder = encoder
        self._actor = actor
        self._rerates = rerates

    async def listen(self, new: Sequence[Line]) -> Heard:
        with STAGE_SECONDS.labels("encode").time():
            return Heard(new, await self._encoder.texts([line.text for line in new]))

    async def compose(
        self,
        scene: Scene,
        character: Character,
        heard: Heard,
        before: int | None = None,
        on_text: OnText | None = None,
    ) -> Turn:
        """Answers the last heard line, or else the scene's last line ahead of `before`."""
        db, place = self._database, scene.place
        stored = await lines.recent(db, place, character.key, WINDOW_LINES, before)
        *history, line = [*stored, *heard.lines]
        (of_cue,) = heard.encodings[-1:] or await self._encoder.texts([line.text])
        # Recall is about what the player wants, also when another character spoke in between.
        asked = [each for each in (*history, line) if each.turn == line.turn]
        subject = "\n".join(e.text for e in asked if e.character_key is None or e is line)
        hidden = await mutes.muted(db, place.community)
        if before:
            hidden += await memories.ids_of_lines(db, await lines.with_answers(db, [before]))
        pinned = await memories.pinned(db, character.key, place.visible_scopes, line.author)
        cue = Cue(
            character,
            place.visible_scopes,
            scene.strategy,
            history,
            line,
            await self._encoder.query(subject, of_cue if subject == line.text else None),
            subject=subject,
            mood=await self.mood(place, character, before),
            muted=hidden,
            pinned=[memory for memory in pinned if memory.id not in hidden][:_PINS_IN_PROMPT],
            notes=await self._notes(scene, character, [*history, line]),
            company=[
                name
                for other in scene.cast
                if other.key != character.key
                for name in other.profile.names
            ],
        )
        performance = await self._actor.perform(cue, scene.models, on_text)
        (of_reply,) = await self._encoder.texts([performance.text])
        return Turn(scene, heard, cue, performance.text, performance.recalled, of_cue, of_reply)

    async def overhear(self, tx: Transaction, scene: Scene, heard: Heard) -> list[Line]:
        """Store lines that get no answer of their own."""
        return [
            await self._store(tx, scene, line, encoding, scene.keys)
            for line, encoding in zip(heard.lines, heard.encodings, strict=True)
        ]

    async def record(self, tx: Transaction, turn: Turn) -> int:
        """Store what was heard, the answer and the memories of both. Returns the answer's id."""
        scene, cue, heard = turn.scene, turn.cue, turn.heard
        key, place, parent = cue.character.key, scene.place, cue.line
        others = [other for other in scene.keys if other != key]
        if heard.lines:
            await self.overhear(tx, scene, Heard(heard.lines[:-1], heard.encodings[:-1]))
            parent = await self._store(tx, scene, parent, turn.of_cue, others)
        continues = parent.character_key == key
        felt = joined(replace(turn.of_cue, emotion=cue.encoding.emotion), turn.of_reply)
        if not continues:
            await memories.remove(tx, [parent.memory_id] if parent.memory_id else [])
            await self._remember(tx, key, place, _memory_of(parent, place, turn.reply), felt)
        reply = Line(
            cue.character.name,
            turn.reply,
            parent.author,
            time.time(),
            key,
            turn=parent.turn,
            answers=parent.id,
        )
        recall = {
            "strategy": cue.strategy,
            "emotion": cue.encoding.emotion.tolist(),
            "hits": [asdict(recollection.hit) for recollection in turn.recalled],
        }
        reply_id = await lines.add(tx, place, reply, scene.keys, json.dumps(recall), felt.emotion)
        for listener in scene.keys if continues else others:
            memory = _memory_of(replace(reply, id=reply_id), place)
            await self._remember(tx, listener, place, memory, turn.of_reply)
        if len(cue.history) >= WINDOW_LINES - 1:
            await request_if_due(tx, place, key)
        return reply_id

    async def mood(self, place: Place, character: Character, before: int | None = None) -> Mood:
        felt = await lines.feelings(self._database, place, character.key, TURNS_THAT_COUNT, before)
        return mood_after(felt, await self._bank.temperament(character.key), time.time())

    async def explain(self, place: Place) -> Explanation | None:
        """What was recalled for the last reply here, less anything since forgotten."""
        row = await lines.last_reply(self._database, place)
        if row is None:
            return None
        recall = json.loads(row["recall"])
        hits = [Hit(**hit) for hit in recall["hits"]]
        ids = [hit.memory_id for hit in hits]
        found = await memories.visible(self._database, ids, place.visible_scopes)
        recalled = [Recollection(found[h.memory_id], h) for h in hits if h.memory_id in found]
        return Explanation(row["speaker"], recall["strategy"], recall["emotion"], recalled)

    async def _store(
        self, tx: Transaction, scene: Scene, line: Line, encoding: Encoding, keys: Sequence[int]
    ) -> Line:
        """Everyone present witnesses the line, and those in `keys` remember it by itself."""
        line = replace(line, id=await lines.add(tx, scene.place, line, scene.keys))
        for key in keys:
            await self._remember(tx, key, scene.place, _memory_of(line, scene.place), encoding)
        return line

    async def _remember(
        self, tx: Transaction, key: int, place: Place, memory: Memory, encoding: Encoding
    ) -> None:
        ids = await self._bank.add(tx, key, place.scope, [(memory, encoding)])
        if self._rerates:
            await jobs.add(tx, RERATE, ids)

    async def _notes(self, scene: Scene, character: Character, window: Sequence[Line]) -> list[str]:
        place = scene.place
        players = {line.author for line in window if line.character_key is None}
        personas: Mapping[str, str] = {
            row["persona_name"]: row["persona_text"]
            for row in (await members.among(self._database, place.community, players)).values()
        }
        summary = await summaries.of(self._database, place, character.key)
        company = ", ".join(other.name for other in scene.cast if other.key != character.key)
        notes = [
            scene.note and f"Scene: {scene.note}",
            company and f"Also present, speaking for themselves: {company}",
            *(text and f"About {name}: {text}" for name, text in personas.items()),
            summary.text and f"Earlier in this scene: {summary.text}",
        ]
        return [note for note in notes if note]
