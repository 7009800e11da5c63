"""Carries out a plan, all or nothing, without holding up other writes for long.

Memories that do not fit in one short transaction are written a page at a time, hidden. The last
transaction shows them, and hides those that go. What is still hidden after that, or after a
failure, is only waste. It is swept away at once, or by a job if the database cannot be written.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TypeAlias

from emorag.core.cast.store import CharacterStore
from emorag.core.errors import ConflictError, StorageError
from emorag.core.importing.comparing import withdrawn
from emorag.core.importing.plan import Plan, Target
from emorag.core.memory.bank import Bank
from emorag.core.memory.memory import Encoding, Memory
from emorag.core.removal.changes import drop_records_from
from emorag.core.storage.database import Database, Transaction, long_transaction, pages
from emorag.core.storage.mail import jobs
from emorag.core.storage.memory import characters, earlier_cards, hidden, memories
from emorag.core.storage.people import erasure

SWEEP = "sweep"
# Another process that waits for SQLite's lock tries again only this often.
_PAUSE_SECONDS = 0.1
# An import that has written no page for this long was stopped.
_ABANDONED_SECONDS = 600
_KEPT_CARDS = 5

Page: TypeAlias = Sequence[tuple[Memory, Encoding]]
AtTheEnd: TypeAlias = Callable[[Transaction, Sequence[int]], Awaitable[None]]
"""Runs in the last transaction, given the ids of the new memories."""


async def sweep(database: Database, batch: str) -> None:
    """Deletes a batch of hidden memories, and the unfinished character that they were for."""
    more = True
    while more:
        async with long_transaction(database) as tx:
            await drop_records_from(tx, page := await hidden.first_page(tx, batch))
            await memories.remove(tx, page)
            if not (more := bool(await hidden.first_page(tx, batch))):
                await characters.remove_all(tx, owner=batch)
                await jobs.withdraw(tx, SWEEP, batch)
        await asyncio.sleep(_PAUSE_SECONDS if more else 0)


class Writing:
    def __init__(self, database: Database, store: CharacterStore, bank: Bank, plan: Plan) -> None:
        self._database = database
        self._store = store
        self._bank = bank
        self._plan = plan
        self._key = plan.target.existing.key if plan.target.existing else plan.target.adopts
        self._batch = f"import {uuid.uuid4().hex}"
        self._waste: list[str] = []
        self._added: list[int] = []

    async def run(
        self, fresh: Page, amended: dict[int, Encoding], also: AtTheEnd | None
    ) -> list[int]:
        """Returns the ids of the new memories."""
        *early, last = list(pages(fresh)) or [[]]
        try:
            for page in early:
                await self._stage(page)
                await asyncio.sleep(_PAUSE_SECONDS)
            async with self._transaction(last) as tx:
                await self._finish(tx, last, amended)
                if also:
                    await also(tx, self._added)
        except Exception:
            await self._sweep([self._batch] if early else [])
            raise
        await self._sweep(self._waste)
        return self._added

    async def _sweep(self, batches: Sequence[str]) -> None:
        with suppress(StorageError):
            for batch in batches:
                await sweep(self._database, batch)

    @asynccontextmanager
    async def _transaction(self, page: Page) -> AsyncIterator[Transaction]:
        """Refuses if what the plan was made from has changed."""
        plan, target = self._plan, self._plan.target
        people = plan.changes.accounts.intersection(memory.author for memory, _ in page)
        async with long_transaction(self._database) as tx:
            await erasure.lock_people(tx, people)
            await tx.lock(f"profile {plan.owner} {target.id}")
            if await withdrawn(tx, people) or not await self._is_as_planned(tx):
                raise _overtaken()
            yield tx

    async def _is_as_planned(self, tx: Transaction) -> bool:
        target, owner = self._plan.target, self._plan.owner
        if target.card and target.card.bundle:
            # Processes that start together all install the same thing.
            return True
        if target.adopts and await characters.load(tx, target.adopts) is None:
            return False
        row = next((r for r in await characters.available(tx, owner) if r["id"] == target.id), None)
        if (existing := target.existing) is None:
            return row is None or row["owner"] != owner
        if row is None or (row["base_key"] or row["key"]) != existing.key:
            return False
        is_same = (row["owner"], row["revision"]) == (existing.owner, existing.revision)
        return is_same or not target.is_saved

    async def _stage(self, page: Page) -> None:
        target = self._plan.target
        async with self._transaction(page) as tx:
            if self._key is None:
                await self._store.check_room(tx, self._plan.owner, target.id)
                # No community has this owner's name, so nobody finds the character yet.
                row = await self._store.save(tx, self._batch, target.id, target.profile)
                self._key = row["key"]
            await hidden.hide(tx, self._batch, await self._add(tx, self._key, page))
            await jobs.add(tx, SWEEP, [self._batch])
            await jobs.postpone(tx, jobs.Job(SWEEP, self._batch, 0), _ABANDONED_SECONDS)

    async def _add(self, tx: Transaction, key: int, page: Page) -> list[int]:
        changes = self._plan.changes
        digests = [memory.digest for memory, _ in page]
        await drop_records_from(
            tx, old := await hidden.with_digests(tx, key, changes.scope, digests)
        )
        await memories.remove(tx, old)
        ids = await self._bank.add(tx, key, changes.scope, page)
        if changes.marks:
            for row in await memories.rows_by_id(tx, ids):
                if (marks := changes.marks.get(row["digest"])) and marks.pinned:
                    await memories.pin(tx, row["id"], memories.EVERYONE)
        self._added += ids
        return ids

    async def _finish(self, tx: Transaction, page: Page, amended: dict[int, Encoding]) -> None:
        plan, target = self._plan, self._plan.target
        if self._added:
            # An erasure, a sweep or another import of the same file may have taken some.
            if await hidden.show(tx, self._batch) != len(self._added):
                raise _overtaken()
            await jobs.withdraw(tx, SWEEP, self._batch)
        if self._key and target.existing is None:
            await self._store.check_room(tx, plan.owner, target.id)
            await characters.hand_over(tx, self._key, plan.owner)
        kept_in = await self._keep_earlier(tx, plan.replaces_with) if plan.replaces_with else None
        is_saved = target.is_saved or kept_in
        key = await self._save(tx, target) if is_saved or not self._key else self._key
        if plan.set_aside:
            await self._save(tx, plan.set_aside)
        changed = {scope for scope, ids in plan.changes.dropped.items() if ids}
        if changed:
            batch = kept_in or await self._to_sweep(tx, f"{self._batch} out")
            await hidden.hide(tx, batch, [n for ids in plan.changes.dropped.values() for n in ids])
        if plan.restores:
            await hidden.show(tx, hidden.batch_of(plan.restores))
            await earlier_cards.take_back(tx, plan.restores)
        if self._added or plan.restores:
            changed.add(plan.changes.scope)
        for scope in sorted(changed):
            await memories.next_revision(tx, key, scope, removals=1)
        await self._add(tx, key, page)
        await self._amend(tx, amended)

    async def _keep_earlier(self, tx: Transaction, replaced_by: str) -> str:
        """Returns the batch for the memories that an undo would bring back."""
        plan = self._plan
        if (shared := plan.target.existing) and shared.owner != plan.owner:
            # What is kept belongs to the community's own copy, which this is the first to change.
            await self._store.save(tx, plan.owner, shared.id, shared.profile, shared)
        kept = await earlier_cards.keep(
            tx,
            owner=plan.owner,
            character_id=plan.target.id,
            replaced_by=replaced_by,
            newest_memory=plan.newest_memory,
        )
        for old in await earlier_cards.trim(tx, plan.owner, plan.target.id, _KEPT_CARDS):
            await self._to_sweep(tx, hidden.batch_of(old))
        return hidden.batch_of(kept)

    async def _to_sweep(self, tx: Transaction, batch: str) -> str:
        await jobs.add(tx, SWEEP, [batch])
        self._waste.append(batch)
        return batch

    async def _save(self, tx: Transaction, target: Target) -> int:
        # A whole card takes the place of all that was stored, including what is over the limits.
        editing = target.existing and replace(
            target.existing, trimmed=target.existing.trimmed and not target.card
        )
        row = await self._store.save(
            tx,
            self._plan.owner,
            target.id,
            target.profile,
            editing,
            playable=target.playable,
        )
        if card := target.card:
            await characters.set_source(tx, row["key"], card.source, card.bundle, card.files)
            await characters.set_folder(tx, row["key"], card.folder)
        return int(row["base_key"] or row["key"])

    async def _amend(self, tx: Transaction, encodings: dict[int, Encoding]) -> None:
        changes = self._plan.changes
        for stored in (await memories.visible(tx, list(encodings), [changes.scope])).values():
            memory, encoding = changes.amended[stored.id], encodings[stored.id]
            if stored.encoding.rater == memories.BY_HAND:
                encoding = replace(
                    encoding, emotion=stored.encoding.emotion, rater=memories.BY_HAND
                )
            if (memory.text, memory.reply) != (stored.memory.text, stored.memory.reply):
                await memories.rewrite(tx, [replace(stored, memory=memory)])
                await memories.set_encoding(tx, stored, encoding)
            elif encoding.rater == memories.BY_HAND:
                await memories.set_emotion(tx, stored, encoding.emotion, encoding.rater)
            if changes.marks[memory.digest].pinned:
                await memories.pin(tx, stored.id, memories.EVERYONE)


def _overtaken() -> ConflictError:
    return ConflictError(
        "The character or its memories changed meanwhile, so nothing was imported. Try again."
    )
