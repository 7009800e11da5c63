"""Reading memories. Players read their own, and admins all that their place may recall."""

import asyncio
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from emorag.core.actions.admin import access
from emorag.core.actions.caller import Caller, check_size, is_admin, require_member, visible_scopes
from emorag.core.actions.cast import authored, characters
from emorag.core.actions.memory import managing
from emorag.core.cast.character import Character
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError, InputError, NotFoundError
from emorag.core.memory.index.terms import terms
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.passages import passages_of
from emorag.core.memory.query import Hit, Query, Recollection
from emorag.core.memory.ranking.strategies import STRATEGIES
from emorag.core.memory.scope import CANON, is_whispered, part, whole
from emorag.core.storage.memory import memories, memory_lists, mutes
from emorag.core.storage.people.context import located

Wanted: TypeAlias = memory_lists.Wanted
Only: TypeAlias = Literal["", "pinned", "muted"]
MAX_SEARCH_CHARACTERS = 2000
_CHAT_PAGE, _SEARCHED = 8, 400
_PAGE, _MOMENTS, _MOST_PEOPLE, _COMPARED = 30, 180, 200, 5
# In standard deviations of meaning.
_NEAR, _NEAREST = 2.0, 3


@dataclass(frozen=True)
class Page:
    character: Character
    memories: Sequence[Recollection]
    number: int
    pages: int
    exact: bool
    """False if no memory has the words of a search, so that these are only near in meaning."""


@dataclass(frozen=True)
class Found:
    memories: Sequence[StoredMemory]
    muted: Sequence[int]
    near: Sequence[StoredMemory] = ()
    """For a search, those that lack its words and are close in meaning."""
    passages: Mapping[int, str | None] | None = None
    """For a search, the part of each long memory that matched."""
    moments: Sequence[memory_lists.Moment] = ()
    """The same memories as a timeline, and those that follow."""
    following: int | None = None
    """The id of the memory that the next page starts with."""
    matches: int = 0
    """For a search, how many have its words, on all pages together."""
    page: int = 1
    pages: int = 1
    is_hidden: bool = False
    """Whether it is empty because the author keeps this past private."""

    @property
    def first(self) -> int:
        """Which of the matches this page starts with."""
        return (self.page - 1) * _PAGE + 1


@dataclass(frozen=True)
class Opened:
    character: Character
    stored: StoredMemory
    is_muted: bool
    may_change: bool


async def browse(
    engine: Engine, caller: Caller, search: str = "", page: int = 1, character: str = ""
) -> Page:
    """Lists memories newest first, or best match first. Admins can also search canon."""
    who = await characters.find(engine, caller, character)
    place = await located(engine.database, caller.place)
    scopes = place.scopes_seen_by(caller.whisperer)
    if search:
        readable = await _readable(engine, caller, who)
        exact, near = await _search(engine, caller, who, readable, search)
        hits = [each.hit for each in exact or near[:_NEAREST]]
    else:
        author = None if await is_admin(engine, caller) else caller.person.id
        listed = [scope for scope in place.visible_scopes if scope != CANON]
        ids = await memories.ids_by(engine.database, who.key, listed, author)
        if author is None and not (await authored.sight(engine, caller, who)).additions:
            added = await memories.visible_ids(
                engine.database, ids, [part(scope, None) for scope in listed]
            )
            ids = [each for each in ids if each not in added]
        if caller.whisperer:
            ids += await memories.ids_by(
                engine.database, who.key, place.whisper_scopes, caller.whisperer
            )
        hits = [Hit(each, 0, 0) for each in sorted(ids, reverse=True)]
    pages = max(math.ceil(len(hits) / _CHAT_PAGE), 1)
    if not 1 <= page <= pages:
        raise InputError("Choose a page from 1 to {last}.", last=pages)
    hits = hits[(page - 1) * _CHAT_PAGE :][:_CHAT_PAGE]
    shown = await memories.visible(engine.database, [e.memory_id for e in hits], scopes)
    found = [Recollection(shown[hit.memory_id], hit) for hit in hits if hit.memory_id in shown]
    return Page(who, found, page, pages, not search or bool(exact))


async def look(
    engine: Engine,
    caller: Caller,
    character: Character,
    wanted: Wanted,
    *,
    canon: bool = False,
    search: str = "",
    only: Only = "",
    start: int | None = None,
    page: int = 1,
) -> Found:
    """A page of play, newest first, or of canon, in its order. `start` is a memory's id.

    A search has the best matches first, and goes by `page`.
    """
    db, readable = engine.database, await _readable(engine, caller, character)
    if canon and not await is_admin(engine, caller):
        raise ForbiddenError("Only an admin can read a character's past.")
    if canon and CANON not in readable:
        return Found([], [], is_hidden=True)
    scopes = [scope for scope in readable if (scope == CANON) == canon]
    muted = await mutes.muted(db, caller.place.community)
    marked = await memory_lists.pinned_ids(db, character.key) if only == "pinned" else muted
    if search:
        among = set(marked) if only else None
        found = await _page_of_matches(
            engine, caller, character, scopes, search, wanted=wanted, among=among, page=page
        )
        return replace(found, muted=muted)
    if only:
        ids = sorted((n for n in marked if n <= (start or n)), reverse=True)
        seen = await memories.visible(db, ids, scopes)
        fitting = [s for n in ids if (s := seen.get(n)) and s.character_key == character.key]
        fitting = list(filter(wanted.fits, fitting))
        return Found(fitting[:_PAGE], muted, following=next((s.id for s in fitting[_PAGE:]), None))
    first = await memory_lists.position_of(db, start) if start else None
    order = await memory_lists.positions(db, character.key, scopes, wanted, first, _MOMENTS, canon)
    shown = await memories.visible(db, [each.id for each in order[:_PAGE]], scopes)
    return Found(
        [shown[each.id] for each in order if each.id in shown],
        muted,
        moments=await memory_lists.moments(db, order),
        following=next((each.id for each in order[_PAGE:]), None),
    )


async def _page_of_matches(
    engine: Engine,
    caller: Caller,
    character: Character,
    scopes: Sequence[str],
    search: str,
    *,
    wanted: Wanted,
    among: Collection[int] | None,
    page: int,
) -> Found:
    """After the best matches come all the others, newest first. The last page has what is near."""
    db, sought = engine.database, set(terms(search[:MAX_SEARCH_CHARACTERS]))
    best, near = await _search(engine, caller, character, scopes, search, 4 * _PAGE)
    having = await engine.bank.ids_with(character.key, scopes, sought)
    ids = [each.stored.id for each in best] + sorted(having, reverse=True)
    ids = [number for number in dict.fromkeys(ids) if among is None or number in among]
    authors = await memory_lists.fitting(db, ids, wanted)
    sees_added = CANON in scopes or (await authored.sight(engine, caller, character)).additions
    ids = [number for number in ids if number in authors and (sees_added or authors[number])]
    pages = max(math.ceil(len(ids) / _PAGE), 1)
    # Forgetting can empty the last page while it is open.
    page = min(max(page, 1), pages)
    on_the_page = ids[(page - 1) * _PAGE :][:_PAGE]
    stored = await memories.visible(db, on_the_page, scopes)
    shown = [stored[number] for number in on_the_page if number in stored]
    close = [
        each.stored
        for each in (near if page == pages else ())
        if wanted.fits(each.stored)
        and each.stored.id not in authors
        and (among is None or each.stored.id in among)
    ]
    passages = await asyncio.to_thread(_passages_with, shown, sought)
    passages |= {each.stored.id: each.passage for each in (*best, *near)}
    return Found(shown, [], close[: _PAGE // 3], passages, matches=len(ids), page=page, pages=pages)


def _passages_with(found: Sequence[StoredMemory], sought: set[int]) -> dict[int, str | None]:
    def passage_of(stored: StoredMemory) -> str | None:
        parts = (each.within(stored.memory) for each in passages_of(stored))
        counts = [len(sought.intersection(terms(text))) for text in parts]
        number = counts.index(max(counts)) if counts else None
        return Recollection(stored, Hit(stored.id, 0, 0, passage=number)).passage

    return {stored.id: passage_of(stored) for stored in found}


async def open_memory(engine: Engine, caller: Caller, memory_id: int) -> Opened:
    db, community = engine.database, caller.place.community
    found = await memories.visible(db, [memory_id], await _readable(engine, caller))
    for stored in (await authored.readable(engine, caller, found.values())).values():
        if owner := await engine.characters.with_key(community, stored.character_key):
            character = await characters.find(engine, caller, owner.id)
            muted = memory_id in await mutes.muted(db, community)
            may_change = stored.scope != CANON or managing.may_change_canon(caller, character)
            return Opened(character, stored, muted, may_change)
    raise NotFoundError("That memory is gone, or is not one that you can read here.")


async def people(engine: Engine, caller: Caller, character: Character) -> dict[str, str]:
    """The names, by id, of those whose memories the caller can read."""
    own = {caller.person.id: caller.person.name}
    if caller.place.private or not await is_admin(engine, caller):
        return own
    scopes = await visible_scopes(engine, caller)
    ids = await memory_lists.authors(engine.database, character.key, scopes, _MOST_PEOPLE)
    names = await access.names_of(engine, caller, ids)
    # The people of an imported chat may never have played here.
    for author in set(ids) - names.keys():
        if name := await memory_lists.speaker_of(engine.database, character.key, scopes, author):
            names[author] = name
    return dict(sorted(((n, names.get(n, n)) for n in ids), key=lambda pair: pair[1].casefold()))


async def compare_strategies(
    engine: Engine, caller: Caller, character: Character, text: str
) -> tuple[Query, dict[str, list[Recollection]]]:
    """What each strategy would recall for the message, of all that the caller can read."""
    scopes = await _readable(engine, caller, character)
    check_size(text, MAX_SEARCH_CHARACTERS)
    (encoding,) = await engine.encoder.texts([text])
    query = Query(
        text,
        encoding,
        await mutes.muted(engine.database, caller.place.community),
        asker=caller.person.name,
        author=caller.person.id,
        listener=" ".join(character.profile.names),
    )
    return query, {
        each.name: await engine.bank.recall(character.key, scopes, query, each.name, _COMPARED)
        for each in STRATEGIES
    }


async def _readable(
    engine: Engine, caller: Caller, character: Character | None = None
) -> list[str]:
    """For a player, their own part of each scope. So nothing else is even ranked."""
    scopes = (await require_member(engine, caller)).place.scopes_seen_by(caller.whisperer)
    if await is_admin(engine, caller):
        hides_canon = character and not (await authored.sight(engine, caller, character)).original
        return [scope for scope in scopes if not (hides_canon and scope == CANON)]
    played = (
        s for s in scopes if s != CANON and (whole(s)[1] is None or is_whispered(whole(s)[0]))
    )
    return [part(whole(scope)[0], caller.person.id) for scope in played]


async def _search(
    engine: Engine,
    caller: Caller,
    character: Character,
    scopes: Sequence[str],
    text: str,
    most: int = _SEARCHED,
) -> tuple[list[Recollection], list[Recollection]]:
    """Returns the memories that have all the words, and the others that are near in meaning."""
    check_size(text, MAX_SEARCH_CHARACTERS)
    (encoding,) = await engine.encoder.texts([text])
    query = Query(text, encoding, author=caller.person.id)
    found = await engine.bank.recall(character.key, scopes, query, "adaptive", most)
    may = await authored.sight(engine, caller, character)
    found = [each for each in found if may.shows(each.stored)]
    exact = await asyncio.to_thread(_with_the_words, found, query)
    taken = {each.stored.id for each in exact}
    near = [e for e in found if e.hit.signals["meaning"] >= _NEAR and e.stored.id not in taken]
    return exact, near


def _with_the_words(found: Sequence[Recollection], query: Query) -> list[Recollection]:
    wanted = query.wording.terms.keys()
    return [
        each
        for each in found
        if each.hit.signals["words"] and wanted <= set(terms(each.stored.memory.transcript("")))
    ]
