"""Exporting and erasing a person's data, and letting old data go."""

import asyncio
import json
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from emorag.core.community.echoes import Said, blanked, own_words
from emorag.core.conversation.corrections import Correction, reencoded
from emorag.core.memory.encoder import Encoder
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import community_of
from emorag.core.storage import erasure, memories
from emorag.core.storage.database import Database, Row, pages

_DAY_SECONDS = 86400


async def export_person(database: Database, person: str) -> bytes:
    held = await erasure.held_about(database, person)

    def write() -> bytes:
        tables = {name: [dict(row) for row in rows] for name, rows in held.items()}
        return json.dumps({"person": person, **tables}, ensure_ascii=False, indent=1).encode()

    return await asyncio.to_thread(write)


async def erase_person(database: Database, encoder: Encoder, person: str) -> None:
    held = await erasure.held_about(database, person)
    written = [Said(0, f"{row['persona_name']} {row['persona_text']}") for row in held["personas"]]
    written += [Said(0, row["value"]) for row in held["choices"]]
    communities = {
        community_of(scope) for scope in await erasure.scopes_touched_by(database, person)
    }
    corrections = [
        await _echoes_in(database, encoder, community, person, written)
        for community in communities - {person}
    ]
    async with database.transaction() as tx:
        for correction in corrections:
            await correction.apply(tx)
        for community in communities:
            await erasure.drop_quotes(tx, community)
        await erasure.remove_person(tx, person)
    if any(held.values()):
        await database.scrub()


async def _echoes_in(
    database: Database, encoder: Encoder, community: str, person: str, written: list[Said]
) -> Correction:
    said = await erasure.said_in(database, community)
    rows: list[Row] = []
    for page in pages(await erasure.memory_ids_in(database, community)):
        rows += await memories.rows_by_id(database, page)
    canon = [
        text
        for key in {row["character_key"] for row in rows}
        for text in await erasure.canon_texts(database, key)
    ]
    texts, changed = await asyncio.to_thread(_blank_echoes, person, written, said, rows, canon)
    return Correction(texts, await reencoded(encoder, changed))


def _blank_echoes(
    person: str, written: list[Said], said: Sequence[Row], rows: Sequence[Row], canon: list[str]
) -> tuple[dict[int, str], list[StoredMemory]]:
    stored = [memories.from_row(row) for row in rows]
    replies = [row for row in said if row["character_key"] is not None]
    spoken = [
        (row["author"], Said(row["said_at"], f"{row['speaker']} {row['text']}"))
        for row in said
        if row["character_key"] is None
    ] + [
        (each.memory.author, Said(row["stored_at"], each.memory.transcript("")))
        for each, row in zip(stored, rows, strict=True)
        if each.memory.line_id is None
    ]
    words = own_words(
        theirs=[*written, *(line for author, line in spoken if author == person)],
        known=[*canon, *(line.text for author, line in spoken if author != person)],
        replies=[Said(row["said_at"], row["text"]) for row in replies],
    )
    texts = {
        row["id"]: text
        for row in replies
        if row["author"] != person and (text := blanked(row["text"], words)) != row["text"]
    }
    others = (each for each in stored if each.memory.author != person)
    return texts, [new for each in others if (new := _without(each, words)).memory != each.memory]


def _without(stored: StoredMemory, words: Collection[str]) -> StoredMemory:
    memory = stored.memory
    reply = memory.reply and blanked(memory.reply, words)
    return replace(stored, memory=replace(memory, text=blanked(memory.text, words), reply=reply))


async def expire(database: Database, retention_days: float, departed_days: float) -> None:
    """A retention of 0 keeps everything."""
    now = time.time()
    for community in await erasure.departed_before(database, now - departed_days * _DAY_SECONDS):
        async with database.transaction() as tx:
            await erasure.remove_community(tx, community)
    if retention_days:
        async with database.transaction() as tx:
            await erasure.remove_older_than(tx, now - retention_days * _DAY_SECONDS)
