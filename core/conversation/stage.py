"""The turn pipeline: a line comes in, the character answers, and both are remembered."""

import json
import time
from dataclasses import asdict, dataclass

from emorag.core.cast.character import Character
from emorag.core.conversation.actor import Actor, Cue
from emorag.core.conversation.line import Line
from emorag.core.emotion.mood import TURNS_THAT_COUNT, Mood, mood_after
from emorag.core.emotion.rerating import RERATE
from emorag.core.memory.bank import Bank, Recollection
from emorag.core.memory.encoder import Encoder, joined
from emorag.core.memory.memory import Encoding, Memory
from emorag.core.memory.query import Hit
from emorag.core.memory.scope import Place
from emorag.core.models.chat import ChatModel
from emorag.core.storage import jobs, lines, memories, mutes
from emorag.core.storage.database import Database, Transaction

WINDOW_LINES = 24


@dataclass(frozen=True)
class Turn:
    """An answer that is ready, and not yet stored."""

    place: Place
    cue: Cue
    reply: str
    recalled: list[Recollection]
    encoding: Encoding


@dataclass(frozen=True)
class Explanation:
    speaker: str
    strategy: str
    query_emotion: list[float]
    recalled: list[Recollection]


class Stage:
    def __init__(
        self, database: Database, bank: Bank, encoder: Encoder, actor: Actor, rerates: bool
    ) -> None:
        self._database = database
        self._bank = bank
        self._encoder = encoder
        self._actor = actor
        self._rerates = rerates

    async def compose(
        self, place: Place, character: Character, line: Line, strategy: str, model: ChatModel
    ) -> Turn:
        history = await lines.recent(self._database, place, character.key, WINDOW_LINES)
        heard = await self._encoder.query(line.text)
        mood = await self.mood(place, character)
        muted = await mutes.muted(self._database, place.community)
        cue = Cue(character, place.visible_scopes, strategy, history, line, heard, mood, muted)
        performance = await self._actor.perform(cue, model)
        (said,) = await self._encoder.texts([performance.text])
        return Turn(place, cue, performance.text, performance.recalled, joined(heard, said))

    async def record(self, tx: Transaction, turn: Turn) -> int:
        """Store both lines and the memory of them. Returns the reply's line id."""
        place, line, character = turn.place, turn.cue.line, turn.cue.character
        line_id = await lines.add(tx, place, line, [character.key])
        reply = Line(character.name, turn.reply, line.author, time.time(), character.key)
        recall = {
            "strategy": turn.cue.strategy,
            "emotion": turn.cue.encoding.emotion.tolist(),
            "hits": [asdict(recollection.hit) for recollection in turn.recalled],
        }
        reply_id = await lines.add(
            tx, place, reply, [character.key], line_id, json.dumps(recall), turn.encoding.emotion
        )
        memory = Memory(
            line.text,
            line.speaker,
            turn.reply,
            time=line.said_at,
            story=place.conversation,
            author=line.author,
            line_id=line_id,
        )
        ids = await self._bank.add(tx, character.key, place.scope, [(memory, turn.encoding)])
        if self._rerates:
            await jobs.add(tx, RERATE, ids)
        return reply_id

    async def mood(self, place: Place, character: Character) -> Mood:
        feelings = await lines.feelings(self._database, place, character.key, TURNS_THAT_COUNT)
        return mood_after(feelings, await self._bank.temperament(character.key), time.time())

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
