"""Asks for a chapter once enough has been said, a scene has ended or play has gone quiet."""

import time
import uuid
from collections.abc import Sequence

from emorag.core.chronicle.line import Line
from emorag.core.chronicle.request import room_for_lines
from emorag.core.chronicle.stretches import Stretch, cost_of
from emorag.core.places.place import Place
from emorag.core.storage.database import Database, Transaction
from emorag.core.storage.mail import jobs
from emorag.core.storage.story import backlogs

WRITE, WATCH = "chronicle", "watch for quiet"
REPLIES_PER_CALL, _FEWEST_REPLIES = 12, 4
QUIET_SECONDS = 15 * 60
# A few lines wait longer, or slow play would pay for a call with every post.
_LONG_QUIET_SECONDS = 6 * 3600
_NEARLY_FULL = 0.85


async def note_said(tx: Transaction, place: Place, said: Sequence[Line], context: int) -> None:
    """It goes by counts, so a bad answer brings no more calls."""
    replies, tokens = sum(bool(line.character_key) for line in said), sum(map(cost_of, said))
    backlog = await backlogs.grow(tx, place, replies, tokens)
    if backlog.replies >= REPLIES_PER_CALL or backlog.tokens >= _NEARLY_FULL * room_for_lines(
        context
    ):
        await ask_now(tx, place.conversation)
    elif backlog.tokens == tokens:
        await jobs.add(tx, WATCH, [backlog.id], after=QUIET_SECONDS)


async def ask_now(tx: Transaction, conversation: str) -> None:
    if backlog := await _request_chapter(tx, conversation):
        await jobs.add(tx, WATCH, [backlog.id], after=QUIET_SECONDS)


async def _request_chapter(tx: Transaction, conversation: str) -> backlogs.Backlog | None:
    if backlog := await backlogs.reset(tx, conversation):
        # A job with the same subject may be just finishing, and would take this one along.
        await jobs.add(tx, WRITE, [f"{backlog.id} {uuid.uuid4().hex}"])
    return backlog


async def watch(database: Database, subject: str) -> float | None:
    """Asks for a chapter if play has gone quiet, and otherwise returns when to look again."""
    async with database.transaction() as tx:
        if (backlog := await backlogs.with_id(tx, int(subject))) is None:
            return None
        wait = QUIET_SECONDS if backlog.replies >= _FEWEST_REPLIES else _LONG_QUIET_SECONDS
        if time.time() - backlog.last_at < wait:
            return QUIET_SECONDS
        await _request_chapter(tx, backlog.conversation)
    return None


def ripe(stretches: Sequence[Stretch], last_at: float, context: int) -> list[Stretch]:
    """The part of a conversation's stretches that is worth a call now."""
    if time.time() - last_at >= QUIET_SECONDS:
        return [e for e in stretches if e.is_played]
    latest = max((each.lines[-1].id or 0 for each in stretches), default=0)
    found = []
    for each in stretches:
        settled = each.without_last_turn() if each.is_open and each.lines[-1].id == latest else each
        is_enough = settled.replies >= _FEWEST_REPLIES or 2 * settled.tokens >= room_for_lines(
            context
        )
        if is_enough or not each.is_open:
            found.append(settled)
    return found
