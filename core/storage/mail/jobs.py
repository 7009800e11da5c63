"""Durable background work. Claiming a job leases it, so a crash only delays it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.storage.database import Reader, Transaction


@dataclass(frozen=True)
class Job:
    kind: str
    subject: str
    attempts: int


async def add(tx: Transaction, kind: str, subjects: Sequence[object], after: float = 0) -> None:
    await tx.execute_many(
        "INSERT INTO jobs (kind, subject, due_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        [(kind, str(subject), time.time() + after) for subject in subjects],
    )


async def any_due(db: Reader, kind: str) -> bool:
    query = "SELECT 1 FROM jobs WHERE kind = $1 AND due_at <= $2 LIMIT 1"
    return bool(await db.fetch(query, kind, time.time()))


async def subjects(db: Reader, kind: str) -> list[str]:
    """Of those that wait or are under way."""
    rows = await db.fetch("SELECT subject FROM jobs WHERE kind = $1", kind)
    return [row["subject"] for row in rows]


async def claim(tx: Transaction, kind: str, lease_seconds: float) -> Job | None:
    rows = await tx.fetch(
        "SELECT kind, subject, attempts FROM jobs"
        " WHERE due_at <= $1 AND kind = $2 ORDER BY due_at LIMIT 1" + tx.skip_locked,
        time.time(),
        kind,
    )
    if not rows:
        return None
    job = Job(rows[0]["kind"], rows[0]["subject"], rows[0]["attempts"])
    await postpone(tx, job, lease_seconds)
    return job


async def postpone(tx: Transaction, job: Job, seconds: float, failed: bool = False) -> None:
    await tx.execute(
        "UPDATE jobs SET due_at = $1, attempts = attempts + $2 WHERE kind = $3 AND subject = $4",
        time.time() + seconds,
        int(failed),
        job.kind,
        job.subject,
    )


async def withdraw(tx: Transaction, kind: str, subject: str) -> None:
    await tx.execute("DELETE FROM jobs WHERE kind = $1 AND subject = $2", kind, subject)
