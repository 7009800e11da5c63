"""Gives stored memories a slower rater's scores, away from the live turn."""

from emorag.core.emotion.local import LOCAL
from emorag.core.emotion.rater import Rater, Utterance
from emorag.core.memory.memory import Memory
from emorag.core.storage import memories
from emorag.core.storage.database import Database

RERATE = "rerate"


def utterance_of(memory: Memory) -> Utterance:
    """A turn is rated for the character's feeling, so its reply is the line to rate."""
    return Utterance(memory.reply, memory.text) if memory.reply else Utterance(memory.text)


async def rerate(database: Database, rater: Rater, memory_id: int) -> bool:
    """False if the memory keeps its earlier vector."""
    rows = await memories.rows_by_id(database, [memory_id])
    if not rows:
        return False
    stored = memories.from_row(rows[0])
    (rating,) = await rater.rate([utterance_of(stored.memory)])
    if rating.rater == LOCAL:
        return False
    async with database.transaction() as tx:
        await memories.set_emotion(tx, stored, rating.scores, rating.rater)
    return True
