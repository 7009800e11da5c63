"""Gives memories new vectors after their text has changed, and passages where they lack them.

These are jobs, because encoding must not hold a transaction open, and must not be lost in a crash.
"""

import asyncio
import logging
import uuid
from collections.abc import Sequence

from emorag.core.memory.encoder import Encoder
from emorag.core.memory.passages import SHORTEST_TO_CUT, passages_of
from emorag.core.memory.rerating import RERATE
from emorag.core.models.embedding.batching import in_bulk
from emorag.core.progress import Progress, silent
from emorag.core.storage import meta
from emorag.core.storage.database import Database, Transaction, long_transaction
from emorag.core.storage.mail import jobs
from emorag.core.storage.memory import memories, reindexed

log = logging.getLogger(__name__)

REENCODE, ADD_PASSAGES, ENCODE_RECORDS = "reencode", "passages", "encode records"
_PER_JOB = 32
_NO_END = 2**62
_CHECKPOINT = 128


async def request_reencoding(tx: Transaction, ids: Sequence[int]) -> None:
    if ids:
        starts = range(0, len(ids), _PER_JOB)
        await jobs.add(tx, REENCODE, [" ".join(map(str, ids[at : at + _PER_JOB])) for at in starts])


async def reencode(database: Database, encoder: Encoder, rerates: bool, subject: str) -> None:
    ids = list(map(int, subject.split()))
    while rows := await memories.rows_by_id(database, ids):
        stored = list(map(memories.from_row, rows))
        encodings = await encoder.memories([each.memory for each in stored])
        async with database.transaction() as tx:
            # One that changed again meanwhile goes round once more.
            now, ids = await memories.texts(tx, ids), []
            for each, encoding in zip(stored, encodings, strict=True):
                if now.get(each.id) != (each.memory.text, each.memory.reply):
                    ids.append(each.id)
                    continue
                await memories.set_encoding(tx, each, encoding)
                if rerates:
                    await jobs.add(tx, RERATE, [each.id])


async def request_record_vectors(tx: Transaction) -> None:
    await jobs.add(tx, ENCODE_RECORDS, [uuid.uuid4().hex])


async def request_passages(tx: Transaction) -> None:
    await jobs.add(tx, ADD_PASSAGES, [""])


async def add_passages(database: Database, encoder: Encoder, subject: str) -> None:
    """Does a few memories, and leaves a job for those before them. The subject is an id."""
    found = await memories.without_passages(
        database, SHORTEST_TO_CUT, int(subject or _NO_END), _PER_JOB
    )
    if not (subject and found):
        log.info("Older memories %s indexed by passage.", "are being" if found else "are now")
    parted = await asyncio.to_thread(lambda: [e for e in found if e.memory.reply or passages_of(e)])
    with in_bulk():
        encodings = await encoder.memories([each.memory for each in parted])
    async with database.transaction() as tx:
        await meta.check_embedder(tx, encoder.embedder.name)
        for each, encoding in zip(parted, encodings, strict=True):
            await memories.set_passages(tx, each, encoding)
        await jobs.add(tx, ADD_PASSAGES, [each.id for each in found[-1:]])


async def reindex(database: Database, encoder: Encoder, progress: Progress = silent) -> int:
    """Returns how many memories this run embedded. The old vectors serve until the very end."""
    target = encoder.embedder.name
    if await meta.get(database, meta.EMBEDDER) in (None, target):
        return 0
    done = 0
    while True:
        async with long_transaction(database) as tx:
            await reindexed.aim_at(tx, target)
            pending = await reindexed.pending_ids(tx)
            if not pending:
                await reindexed.swap(tx, target)
                await request_passages(tx)
                await request_record_vectors(tx)
                return done
        total = done + len(pending)
        for start in range(0, len(pending), _CHECKPOINT):
            rows = await memories.rows_by_id(database, pending[start : start + _CHECKPOINT])
            with in_bulk():
                encodings = await encoder.memories([memories.from_row(row).memory for row in rows])
            async with database.transaction() as tx:
                await reindexed.stage(tx, rows, [encoding.semantic for encoding in encodings])
            done += len(rows)
            progress(done, total)
