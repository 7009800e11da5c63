"""The background jobs that keep the chronicle: new play, changed lines, and history on request."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from pydantic import TypeAdapter

from emorag.core.chronicle import stretches, timing
from emorag.core.chronicle.record import CHAPTER, Record
from emorag.core.chronicle.request import Recheck, most_tokens, room_for_lines
from emorag.core.chronicle.stretches import Stretch
from emorag.core.chronicle.writer import Desk, Writer
from emorag.core.errors import UnusableAnswerError
from emorag.core.places.budget import Work, billed_to
from emorag.core.places.place import Place
from emorag.core.removal import changes
from emorag.core.storage.database import Database, Reader, Transaction
from emorag.core.storage.mail import jobs
from emorag.core.storage.memory import memories
from emorag.core.storage.story import backlogs, lines, records
from emorag.core.storage.story.sources import LINE, MEMORY, RECORD, Ref, ids_of

log = logging.getLogger(__name__)

HISTORY = "chronicle history"
_LINES_AT_ONCE = 2000
# A summary from an early release can cover a very long scene. So many of its lines are read again.
_MOST_LINES_REDONE = 200
_MOST_BAD_IN_A_ROW = 3

DeskAt: TypeAlias = Callable[[Place, Collection[int]], Awaitable[Desk | None]]
"""For a place and some characters. None where the model is too small to keep records."""


@dataclass(frozen=True)
class History:
    """All that the place may see and those characters witnessed, and that is in no chapter."""

    place: Place
    characters: tuple[int, ...]


@dataclass(frozen=True)
class Cost:
    lines: int
    calls: int
    tokens: int
    """At most."""


_HISTORY = TypeAdapter(History)


async def request_history(tx: Transaction, history: History) -> None:
    await jobs.add(tx, HISTORY, [_HISTORY.dump_json(history).decode()])


async def history_waits(db: Reader, community: str) -> bool:
    asked = map(_HISTORY.validate_json, await jobs.subjects(db, HISTORY))
    return any(each.place.community == community for each in asked)


class Chronicler:
    def __init__(self, database: Database, writer: Writer, desk_at: DeskAt) -> None:
        self._database = database
        self._writer = writer
        self._desk_at = desk_at

    async def catch_up(self, subject: str) -> None:
        """Stops at a bad answer. Its lines wait, and the next call starts with the newest ones."""
        db = self._database
        backlog = await backlogs.with_id(db, int(subject.split()[0]))
        rows = backlog and await backlogs.waiting_in(
            db, backlog.conversation, backlog.after_line, _LINES_AT_ONCE
        )
        if not (backlog and rows):
            return
        desk = await self._desk_at(
            stretches.place_with(backlog.conversation, rows[-1]["scope"]), ()
        )
        waiting, failed = [], False
        if desk:
            waiting = await asyncio.to_thread(stretches.of_play, rows, room_for_lines(desk.context))
            due = timing.ripe(waiting, backlog.last_at, desk.context)
            # Lines that the model will never take must not hold up all that follow them.
            for stretch in [*due[-1:], *due[:-1]] if backlog.has_failed else due:
                if not await self._tried(stretch):
                    failed = stretch is due[0]
                    break
        async with db.transaction() as tx:
            first = min((each.lines[0].id or 0 for each in waiting), default=rows[-1]["id"] + 1)
            await backlogs.move_on(tx, backlog.id, first - 1, failed)
            if await records.outdated_in(tx, backlog.community):
                await changes.request_rework(tx, backlog.community)

    async def history(self, subject: str) -> None:
        bad = 0
        async for stretch, _ in self._history(_HISTORY.validate_json(subject)):
            bad = 0 if await self._tried(stretch) else bad + 1
            if bad >= _MOST_BAD_IN_A_ROW:
                return

    async def cost_of(self, history: History) -> Cost:
        found = [(len(e.lines), most_tokens(e, size)) async for e, size in self._history(history)]
        return Cost(sum(n for n, _ in found), len(found), sum(tokens for _, tokens in found))

    async def _history(self, history: History) -> AsyncIterator[tuple[Stretch, int]]:
        """Each with the model's context. Imported chats come first, as they came before play."""
        db, place, keys = self._database, history.place, history.characters
        if (desk := await self._desk_at(place, keys)) is None:
            return
        room, after = room_for_lines(desk.context), 0
        while found := await backlogs.imported_history(
            db, place, desk.characters, after, _LINES_AT_ONCE
        ):
            after = found[-1].id
            for stretch in await asyncio.to_thread(
                stretches.of_imports, found, desk.characters, room
            ):
                yield stretch, desk.context
        after = 0
        while rows := await backlogs.history_of(db, place, after, _LINES_AT_ONCE):
            after, own = rows[-1]["id"], [row for row in rows if row["witnesses"] & set(keys)]
            for stretch in await asyncio.to_thread(stretches.of_play, own, room):
                if stretch.is_played:
                    yield stretch, desk.context

    async def _tried(self, stretch: Stretch) -> bool:
        try:
            await self._write(stretch)
        except UnusableAnswerError as error:
            log.warning("Some lines are not in the chronicle yet. %s", error)
            return False
        return True

    async def _write(
        self, stretch: Stretch, recheck: Recheck | None = None, old: Record | None = None
    ) -> bool:
        if (desk := await self._desk_at(stretch.place, stretch.witnesses)) is None:
            return False
        with billed_to(desk.place.community, work=Work.SUMMARIES, background=True):
            return await self._writer.write(desk, stretch, recheck, old)

    async def rework(self, subject: str) -> None:
        """Checks outdated records again, oldest first. After a bad answer, the job is repeated."""
        db, community, tried = self._database, subject.partition(" ")[2], set[int]()
        for arc in await records.outdated_in(db, community, arcs=True):
            async with db.transaction() as tx:
                await changes.discard(tx, community, [Ref(RECORD, arc)])
        failures: list[UnusableAnswerError] = []
        while waiting := [n for n in await records.outdated_in(db, community) if n not in tried]:
            tried.add(waiting[0])
            try:
                await self._check_again(community, waiting, tried)
            except UnusableAnswerError as error:
                failures.append(error)
                if len(failures) >= _MOST_BAD_IN_A_ROW:
                    break
        await self._writer.encode()
        if failures:
            raise failures[0]

    async def _check_again(self, community: str, waiting: Sequence[int], tried: set[int]) -> None:
        """One call does the first record's chapter, and the outdated facts from the same lines."""
        db, first = self._database, waiting[0]
        cited = (await records.cited_by(db, [first]))[first]
        near = await records.by_id(db, await records.citing(db, cited))
        if first not in near:
            async with db.transaction() as tx:
                await changes.discard(tx, community, [Ref(RECORD, first)])
            return
        known = await records.witnesses(db, list(near))
        chapters = (e for e in near.values() if e.kind == CHAPTER and known[e.id] == known[first])
        old = near[first] if near[first].kind == CHAPTER else next(chapters, None)
        head = old or near[first]
        cited = (await records.cited_by(db, [head.id]))[head.id]
        near = await records.by_id(db, await records.citing(db, cited))
        known = await records.witnesses(db, list(near))
        rests_on = await records.cited_by(db, near)
        facts = [
            each
            for each in near.values()
            if each.is_fact
            and each.outdated
            and known[each.id] == known[head.id]
            and (each.id == first or set(rests_on[each.id]) <= set(cited))
        ]
        tried.update(each.id for each in (head, *facts))
        whole = Stretch(head.conversation, head.scope, head.scene, frozenset(known[head.id]), ())
        if (desk := await self._desk_at(whole.place, whole.witnesses)) is None:
            return
        said = list((await lines.by_id(db, ids_of(cited, LINE))).values())
        for each in (await memories.visible(db, ids_of(cited, MEMORY), [head.scope])).values():
            said += stretches.lines_of(each, desk.characters.get(each.character_key, ""))
        whole = replace(whole, lines=sorted(said, key=stretches.ref_of))
        # An edit can make a full stretch a little longer.
        *earlier, last = stretches.cut(whole, int(1.2 * room_for_lines(desk.context)))
        changed = await records.cited_by(db, [head.id], only_changed=True)
        if await self._write(last, Recheck(facts, changed[head.id]), old) and earlier and old:
            await self._reopen(whole)

    async def _reopen(self, stretch: Stretch) -> None:
        """The lines that a chapter has no room for any more get chapters of their own."""
        first = stretch.lines[-_MOST_LINES_REDONE:][0]
        async with self._database.transaction() as tx:
            if first.id and (backlog := await backlogs.reset(tx, stretch.conversation)):
                await backlogs.move_on(tx, backlog.id, min(backlog.after_line, first.id - 1))
                await timing.ask_now(tx, stretch.conversation)
