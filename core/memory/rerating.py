"""Gives stored memories a slower rater's scores, away from the live turn."""

from emorag.core.emotion.local import LOCAL
from emorag.core.emotion.negotiation.meters import DailyBudget
from emorag.core.emotion.negotiation.rater import NegotiatedRater, rating_from, unsure
from emorag.core.emotion.rater import Rater, Utterance
from emorag.core.memory.memory import Memory
from emorag.core.storage.database import Database
from emorag.core.storage.mail import jobs
from emorag.core.storage.memory import memories, negotiations

NAME_FEELINGS = "feelings"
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


async def renegotiate(
    database: Database, rater: NegotiatedRater, budget: DailyBudget, memory_id: int
) -> None:
    """Negotiates a memory once, if the local rater was unsure of it and calls are left today."""
    rows = await memories.rows_by_id(database, [memory_id])
    if not rows:
        return
    stored = memories.from_row(rows[0])
    earlier = stored.encoding
    if earlier.rater != LOCAL or not unsure(earlier.emotion) or not await budget.left():
        return
    if await negotiations.about(database, memory_id, [stored.scope]):
        return
    outcome = await rater.negotiate(utterance_of(stored.memory))
    rating = rating_from(outcome, earlier.emotion)
    async with database.transaction() as tx:
        # It may have been erased or rewritten while the models talked.
        rows = await memories.rows_by_id(tx, [memory_id])
        if not rows or memories.from_row(rows[0]).memory != stored.memory:
            return
        await negotiations.add(tx, memory_id, outcome)
        if outcome.resolved:
            await memories.set_emotion(tx, stored, rating.scores, rating.rater)


async def name_feelings(database: Database, subject: str) -> None:
    """Does a page of memories, and leaves a job for those before them. The subject is an id."""
    async with database.transaction() as tx:
        if last := await memories.name_feelings(tx, int(subject or 2**62)):
            await jobs.add(tx, NAME_FEELINGS, [last])
