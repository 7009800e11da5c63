"""What each character has noted about each player, and the lines that each note cites."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from emorag.core.chronicle.note import TOPICS, Note
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, pages, placeholders


def _note(row: Row) -> Note:
    subject = row["subject"] or row["id"]
    fields = {name: row[name] for name in ("person", "topic", "text", "since", "persona")}
    return Note(row["id"], subject, **fields)


async def sheet(
    db: Reader, place: Place, character: int, person: str, persona: str | None = None
) -> list[Note]:
    """What holds now, as far as this place may know: by topic, and the newest first in each.

    Without `persona`, it has the notes on all the person's personas, one after the other.
    """
    rows = await db.fetch(
        "SELECT * FROM notes WHERE person = $1 AND character_key = $2 AND text <> ''"
        f" AND scope IN ({placeholders(place.visible_scopes, 3)}) ORDER BY since DESC, id DESC",
        person,
        character,
        *place.visible_scopes,
    )
    versions: defaultdict[int, list[Note]] = defaultdict(list)
    for note in map(_note, rows):
        if persona in (None, note.persona):
            versions[note.subject].append(note)
    current = [replace(latest, past=tuple(past)) for latest, *past in versions.values()]
    return sorted(current, key=lambda note: (note.persona, TOPICS.index(note.topic)))


async def current_in(db: Reader, character: int, scope: str, person: str) -> list[Note]:
    """The latest note on each subject, of those that were taken in one scope."""
    rows = await db.fetch(
        "SELECT * FROM notes WHERE person = $1 AND character_key = $2 AND scope = $3"
        " AND text <> '' ORDER BY since, id",
        person,
        character,
        scope,
    )
    return list({note.subject: note for note in map(_note, rows)}.values())


async def home_of(db: Reader, note_id: int) -> Row:
    """Its `scope` and `character_key`."""
    (row,) = await db.fetch("SELECT scope, character_key FROM notes WHERE id = $1", note_id)
    return row


async def visible(db: Reader, ids: Sequence[int], scopes: Sequence[str]) -> dict[int, Note]:
    found: dict[int, Note] = {}
    for page in pages(ids):
        rows = await db.fetch(f"SELECT * FROM notes WHERE id IN ({placeholders(page)})", *page)
        found |= {row["id"]: _note(row) for row in rows if row["scope"] in scopes}
    return found


async def add(
    tx: Transaction, place: Place, character: int, note: Note, cited: Collection[int]
) -> int:
    """Returns its id. The one that it has is ignored, and a `subject` of 0 starts a new one."""
    rows = await tx.fetch(
        "INSERT INTO notes (character_key, community, conversation, scope, subject, person, topic,"
        " text, since, persona) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id",
        character,
        place.community,
        place.conversation,
        place.scope,
        note.subject,
        note.person,
        note.topic,
        note.text,
        note.since,
        note.persona,
    )
    pairs = [(rows[0]["id"], line) for line in set(cited)]
    await tx.execute_many("INSERT INTO citations VALUES ($1, $2)", pairs)
    return int(rows[0]["id"])


async def drop_citations(tx: Transaction, note_id: int) -> None:
    await tx.execute("DELETE FROM citations WHERE note_id = $1", note_id)
    await set_outdated(tx, [note_id], False)


async def cited_lines(db: Reader, ids: Sequence[int]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {note_id: [] for note_id in ids}
    for page in pages(list(found)):
        query = f"SELECT * FROM citations WHERE note_id IN ({placeholders(page)}) ORDER BY line_id"
        for row in await db.fetch(query, *page):
            found[row["note_id"]].append(row["line_id"])
    return found


async def citing(db: Reader, line_ids: Sequence[int]) -> list[int]:
    found: list[int] = []
    for page in pages(line_ids):
        query = f"SELECT note_id FROM citations WHERE line_id IN ({placeholders(page)})"
        found += (row["note_id"] for row in await db.fetch(query, *page))
    return found


async def set_outdated(tx: Transaction, ids: Sequence[int], outdated: bool) -> None:
    for page in pages(ids):
        query = f"UPDATE notes SET outdated = $1 WHERE id IN ({placeholders(page, 2)})"
        await tx.execute(query, int(outdated), *page)


async def outdated_at(db: Reader, place: Place, character: int, limit: int) -> list[Note]:
    rows = await db.fetch(
        "SELECT * FROM notes WHERE community = $1 AND conversation = $2 AND scope = $3"
        " AND character_key = $4 AND outdated = 1 ORDER BY id LIMIT $5",
        place.community,
        place.conversation,
        place.scope,
        character,
        limit,
    )
    return list(map(_note, rows))


async def rewrite(tx: Transaction, texts: Mapping[int, str]) -> None:
    """An empty note is left out of every sheet, while it waits to be worked out again."""
    if texts:
        await tx.execute_many("UPDATE notes SET text = $2 WHERE id = $1", list(texts.items()))


async def delete(tx: Transaction, ids: Sequence[int]) -> None:
    for page in pages(ids):
        await tx.execute(f"DELETE FROM notes WHERE id IN ({placeholders(page)})", *page)


async def on_subject(db: Reader, note: Note, scopes: Sequence[str]) -> list[int]:
    rows = await db.fetch(
        "SELECT id FROM notes WHERE person = $1 AND $2 IN (id, subject)"
        f" AND scope IN ({placeholders(scopes, 3)})",
        note.person,
        note.subject,
        *scopes,
    )
    return [row["id"] for row in rows]


async def noted_through(db: Reader, conversation: str, character: int) -> int:
    """The last line that notes were taken from. None is read twice, so a deleted note stays so."""
    rows = await db.fetch(
        "SELECT through_line FROM noted WHERE conversation = $1 AND character_key = $2",
        conversation,
        character,
    )
    return int(rows[0]["through_line"]) if rows else 0


async def set_noted_through(tx: Transaction, place: Place, character: int, line_id: int) -> None:
    await tx.execute(
        "INSERT INTO noted VALUES ($1, $2, $3, $4)"
        " ON CONFLICT (conversation, character_key) DO UPDATE SET through_line = $4",
        place.conversation,
        character,
        place.community,
        line_id,
    )
