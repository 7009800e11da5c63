"""What the prompt of each reply and record held. Those are the *readers* of it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from emorag.core.memory.scope import community_of
from emorag.core.storage.database import Reader, Row, Transaction, pages, placeholders

LINE, MEMORY, RECORD = "line", "memory", "record"
RECORDS = "records"
"""The records in `ids`, from `first_id` to `source_id`. `conversation` is their community."""
TURN = "turn"
"""A line together with the reader's character's answer to it."""
SCENE = "scene"
"""The lines of a conversation from `first_id` to `source_id` that the character witnessed."""
WRITTEN = "written"
"""A text that has no id, or no longer has one. Only its `words` are known."""
COPY = "copy"
"""The same just after the turn, while `words` is still the whole text. It may name the line
that it came with."""

_READER = {LINE: "reply_id", RECORD: "record_id"}
# A prompt can hold hundreds of lines, and their rows are read on the event loop.
_READERS_AT_ONCE = 100
# All who know a record witnessed the same lines, so any one of them stands for its reader.
_A_WITNESS = "COALESCE((SELECT MIN(character_key) FROM record_witnesses WHERE record_id = id), -1)"
_TABLE = {LINE: "lines", RECORD: f"(SELECT id, scope, {_A_WITNESS} AS character_key FROM records)"}
# Each gives the fields of a `Text`.
_SELECT = {
    LINE: "id, text, character_key, author, speaker, conversation, answers, scope FROM lines",
    MEMORY: "id, text || '\n' || COALESCE(reply, ''), CAST(NULL AS BIGINT),"
    " COALESCE(author, ''), COALESCE(speaker, ''), '', CAST(NULL AS BIGINT), scope FROM memories",
    RECORD: f"id, about || '\n' || text, {_A_WITNESS}, '', '', '', CAST(NULL AS BIGINT), scope"
    " FROM records",
}


class Ref(NamedTuple):
    kind: str
    id: int


class Source(NamedTuple):
    kind: str
    source_id: int = 0
    first_id: int = 0
    conversation: str = ""
    author: str = ""
    words: str | None = None
    """What the reader repeats of a text that it can no longer be compared with."""
    ids: str = ""


@dataclass(frozen=True)
class Text:
    id: int
    text: str
    character_key: int | None
    """None for a text that a person wrote."""
    author: str = ""
    speaker: str = ""
    conversation: str = ""
    answers: int | None = None
    scope: str = ""


def ids_of(refs: Iterable[Ref], kind: str) -> list[int]:
    return sorted(ref.id for ref in refs if ref.kind == kind)


def refs(line_ids: Iterable[int] = (), memory_ids: Iterable[int] = ()) -> list[Ref]:
    return [*(Ref(LINE, each) for each in line_ids), *(Ref(MEMORY, each) for each in memory_ids)]


def of_records(community: str, ids: Iterable[int]) -> Source | None:
    """One row for them all, because every prompt holds dozens."""
    if not (listed := sorted(set(ids))):
        return None
    return Source(RECORDS, listed[-1], listed[0], community, ids=" ".join(map(str, listed)))


async def add(tx: Transaction, reader: Ref, sources: Iterable[Source]) -> None:
    await tx.execute_many(
        f"INSERT INTO sources ({_READER[reader.kind]}, {', '.join(Source._fields)})"
        f" VALUES ($1, {placeholders(Source._fields, 2)})",
        [(reader.id, *source) for source in sources],
    )


async def replace(tx: Transaction, reader: Ref, sources: Iterable[Source]) -> None:
    await tx.execute(f"DELETE FROM sources WHERE {_READER[reader.kind]} = $1", reader.id)
    await add(tx, reader, sources)


async def of(db: Reader, reader: Ref) -> list[Source]:
    return (await of_each(db, [reader]))[reader]


async def of_each(db: Reader, readers: Collection[Ref]) -> dict[Ref, list[Source]]:
    found: dict[Ref, list[Source]] = {reader: [] for reader in readers}
    for kind, column in _READER.items():
        for page in pages(ids_of(readers, kind)):
            query = f"SELECT * FROM sources WHERE {column} IN ({placeholders(page)})"
            for row in await db.fetch(query, *page):
                found[Ref(kind, row[column])].append(Source(*(row[f] for f in Source._fields)))
    return found


async def texts(db: Reader, refs: Collection[Ref]) -> dict[Ref, Text]:
    found: dict[Ref, Text] = {}
    for page in pages(sorted(ref for ref in set(refs) if ref.kind in _SELECT)):
        numbers: defaultdict[str, list[str]] = defaultdict(list)
        for at, ref in enumerate(page, start=1):
            numbers[ref.kind].append(f"${at}")
        query = " UNION ALL ".join(
            f"SELECT '{kind}', {_SELECT[kind]} WHERE id IN ({', '.join(wanted)})"
            for kind, wanted in numbers.items()
        )
        for kind, *values in await db.fetch(query, *(ref.id for ref in page)):
            found[Ref(kind, values[0])] = Text(*values)
    return found


async def named_by(db: Reader, readers: Mapping[Ref, Sequence[Source]]) -> dict[Ref, set[Ref]]:
    """The texts that each reader's sources stand for, apart from those with their own words."""
    found: dict[Ref, set[Ref]] = {reader: set() for reader in readers}
    for kind, column in _READER.items():
        own = f"FROM sources s JOIN {_TABLE[kind]} r ON r.id = s.{column}"
        for page in pages(ids_of(readers, kind), _READERS_AT_ONCE):
            wanted = f"s.{column} IN ({placeholders(page)}) AND s.words IS NULL"
            rows = await db.fetch(
                f"SELECT r.id AS reader, CASE WHEN s.kind = '{TURN}' THEN '{LINE}' ELSE s.kind END"
                f" AS kind, source_id AS id {own} WHERE {wanted}"
                f" AND s.kind NOT IN ('{SCENE}', '{RECORDS}')"
                f" UNION ALL SELECT r.id, '{LINE}', l.id {own} JOIN lines l"
                " ON l.answers = source_id AND l.character_key = r.character_key"
                f" WHERE {wanted} AND s.kind || '' = '{TURN}'"
                f" UNION ALL SELECT r.id, '{LINE}', l.id {own} JOIN lines l"
                " ON l.conversation = s.conversation AND l.id BETWEEN first_id AND source_id"
                # A scene that was taken up again has other scenes' lines between its own.
                " AND l.scene = COALESCE((SELECT scene FROM lines WHERE id = source_id), l.scene)"
                " JOIN witnesses w ON w.line_id = l.id AND w.character_key = r.character_key"
                # The expression keeps the planner to the index by reader.
                f" WHERE {wanted} AND s.kind || '' = '{SCENE}'",
                *page,
            )
            for row in rows:
                found[Ref(kind, row["reader"])].add(Ref(row["kind"], row["id"]))
    for reader, listed in readers.items():
        found[reader].update(Ref(RECORD, int(n)) for each in listed for n in each.ids.split())
    return found


async def readers_of(db: Reader, held: Collection[tuple[Ref, Text]]) -> set[Ref]:
    wanted: defaultdict[str, set[int]] = defaultdict(set)
    scenes: defaultdict[str, list[int]] = defaultdict(list)
    records: defaultdict[str, set[str]] = defaultdict(set)
    for ref, text in held:
        if ref.kind == RECORD:
            records[community_of(text.scope)].add(str(ref.id))
        wanted[ref.kind].add(ref.id)
        if ref.kind == LINE:
            wanted[TURN] |= {ref.id, text.answers or 0}
            scenes[text.conversation].append(ref.id)
    rows: list[Row] = []
    query = "SELECT * FROM sources WHERE kind = $1 AND conversation = $2 AND source_id"
    for kind, ids in wanted.items():
        for page in pages(sorted(ids)):
            rows += await db.fetch(f"{query} IN ({placeholders(page, 3)})", kind, "", *page)
    for conversation, lines in scenes.items():
        lines.sort()
        near = await db.fetch(
            f"{query} >= $3 AND first_id <= $4", SCENE, conversation, lines[0], lines[-1]
        )
        rows += (r for r in near if lines[bisect_left(lines, r["first_id"])] <= r["source_id"])
    for community, numbers in records.items():
        near = await db.fetch(f"{query} >= $3", RECORDS, community, min(map(int, numbers)))
        rows += (row for row in near if not numbers.isdisjoint(row["ids"].split()))
    return set(_readers(rows))


async def readers_of_words_by(db: Reader, person: str) -> dict[Ref, str]:
    """Each with its scope."""
    found: dict[Ref, str] = {}
    for kind, column in _READER.items():
        rows = await db.fetch(
            f"SELECT id, scope FROM {_TABLE[kind]} r WHERE id IN"
            f" (SELECT {column} FROM sources WHERE author = $1 AND author <> '')",
            person,
        )
        found |= {Ref(kind, row["id"]): row["scope"] for row in rows}
    return found


async def readers_with_copies(db: Reader, limit: int) -> set[Ref]:
    query = "SELECT * FROM sources WHERE kind = $1 LIMIT $2"
    return set(_readers(await db.fetch(query, COPY, limit)))


def _readers(rows: Sequence[Row]) -> Iterator[Ref]:
    return (Ref(kind, row[name]) for row in rows for kind, name in _READER.items() if row[name])


async def company(db: Reader, reader: Ref) -> list[str]:
    """The names of the characters who were there for a reply."""
    query = "SELECT name FROM witnesses JOIN characters ON key = character_key WHERE line_id = $1"
    return [row["name"] for row in await db.fetch(query, reader.id)] if reader.kind == LINE else []


async def profiles(db: Reader, character: int, community: str) -> list[str]:
    """As JSON: the character's own, and the community's edit of it."""
    query = "SELECT profile FROM characters WHERE key = $1 OR (base_key = $1 AND owner = $2)"
    return [row["profile"] for row in await db.fetch(query, character, community)]
