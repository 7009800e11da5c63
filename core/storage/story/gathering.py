"""Moving earlier play into a separate story. Each row's scope only gains the story's ending."""

from collections import defaultdict
from collections.abc import Sequence

from emorag.core.chronicle.record import ARC, CHAPTER
from emorag.core.memory.scope import STORY
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Transaction, distinct, fetch_in
from emorag.core.storage.memory import memories
from emorag.core.storage.memory.hidden import SHOWN
from emorag.core.storage.people import preferences
from emorag.core.storage.story import records
from emorag.core.storage.tables import IN_COMMUNITY

_IN_NO_STORY = f"scope NOT LIKE '%{STORY}%'"
# What an author added to a character's past is canon to every story, and so stays where it is.
_OF_PLAY = f"author IS NOT NULL AND {SHOWN}"
_ALL = 2**62


async def start(tx: Transaction, story_id: int, conversations: Sequence[str]) -> None:
    query = "UPDATE stories SET gathering = $2 WHERE id = $1"
    await tx.execute(query, story_id, " ".join(conversations))


async def finish(tx: Transaction, story_id: int) -> None:
    await start(tx, story_id, ())


async def under_way(db: Reader, story_id: int) -> tuple[str, list[str]] | None:
    """The story's community, and the conversations that it still draws from."""
    rows = await db.fetch("SELECT * FROM stories WHERE id = $1 AND gathering <> ''", story_id)
    return (rows[0]["community"], rows[0]["gathering"].split()) if rows else None


async def known_conversations(db: Reader, community: str) -> set[str]:
    """All in which something was said or chosen, outside any story."""
    rows = await db.fetch(
        "SELECT conversation FROM backlogs WHERE community = $1"
        " UNION SELECT conversation FROM lines WHERE community = $1 AND answers IS NULL"
        " UNION SELECT place FROM preferences WHERE community = $1"
        " UNION SELECT place FROM persona_choices WHERE community = $1",
        community,
    )
    found = {row["conversation"] for row in rows}
    for scope in await _scopes(db, community):
        found.update(await distinct(db, "memories", "conversation", "scope = $1", scope))
    return {each for each in found if STORY not in each and each != community}


async def _scopes(db: Reader, community: str) -> list[str]:
    query = f"SELECT DISTINCT scope FROM banks WHERE {IN_COMMUNITY} AND {_IN_NO_STORY}"
    return [row["scope"] for row in await db.fetch(query, community)]


async def line_ids(db: Reader, conversations: Sequence[str], limit: int = _ALL) -> list[int]:
    """Newest first."""
    rows = await fetch_in(
        db,
        f"SELECT id FROM lines WHERE conversation IN ($ids) AND {_IN_NO_STORY}"
        f" ORDER BY id DESC LIMIT {limit}",
        conversations,
    )
    return [row["id"] for row in rows]


async def memory_ids(db: Reader, community: str, conversations: Sequence[str]) -> list[int]:
    query = f"SELECT id FROM memories WHERE scope = $1 AND conversation IN ($ids) AND {_OF_PLAY}"
    return [
        row["id"]
        for scope in await _scopes(db, community)
        for row in await fetch_in(db, query, conversations, scope)
    ]


async def move_lines(tx: Transaction, story_id: int, ids: Sequence[int]) -> None:
    """With the memories of them."""
    query = f"UPDATE lines SET scope = scope || $1 WHERE id IN ($ids) AND {_IN_NO_STORY}"
    await fetch_in(tx, query, ids, f"{STORY}{story_id}")
    await move_memories(tx, story_id, await memories.ids_of_lines(tx, ids))


async def move_memories(tx: Transaction, story_id: int, ids: Sequence[int]) -> None:
    banks: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    query = f"SELECT id, character_key, scope FROM memories WHERE id IN ($ids) AND {_IN_NO_STORY}"
    for row in await fetch_in(tx, query, ids):
        banks[row["character_key"], row["scope"]].append(row["id"])
    for (character, scope), own in sorted(banks.items()):
        await memories.move(tx, character, own, scope, f"{scope}{STORY}{story_id}")


async def move_records(
    tx: Transaction, story_id: int, community: str, conversations: Sequence[str]
) -> None:
    """Each version of a fact goes with its own channel, and an arc with its chapters.

    An arc that also tells of other channels is outdated, so that both sides fold their own. If a
    person wrote it, it goes into the story, which is the narrower of the two.
    """
    ours, folded = set(conversations), defaultdict[int, list[tuple[bool, str]]](list)
    for row in await tx.fetch(
        "SELECT record_id, conversation, scope FROM replacements JOIN records ON id = old_id"
        f" WHERE community = $1 AND kind = '{CHAPTER}' AND {_IN_NO_STORY}",
        community,
    ):
        folded[row["record_id"]].append((row["conversation"] in ours, row["scope"]))
    moving, mixed = [], []
    for row in await tx.fetch(
        "SELECT id, kind, conversation, scope, by_hand FROM records"
        f" WHERE community = $1 AND {_IN_NO_STORY}",
        community,
    ):
        chapters = folded[row["id"]] if row["kind"] == ARC else []
        own = [scope for is_ours, scope in chapters if is_ours]
        if not chapters:
            moves = row["conversation"] in ours
        else:
            moves = row["scope"] in own and (row["by_hand"] or len(own) == len(chapters))
        if moves:
            moving.append(row["id"])
        elif own and not row["by_hand"]:
            mixed.append(row["id"])
    await records.set_flags(tx, mixed, outdated=True)
    query = "UPDATE records SET scope = scope || $1, edits = edits + 1 WHERE id IN ($ids)"
    await fetch_in(tx, query, moving, f"{STORY}{story_id}")


async def move_choices(tx: Transaction, place: Place, threads: Sequence[str]) -> None:
    """Gives the place's story the scene note in force there, and what its threads have chosen.

    Scene notes leave their channels. The rest is copied, so that play can go on after the story.
    """
    note = (await preferences.rows_at(tx, place.outside_story.chain)).get(preferences.NOTE)
    if note:
        await preferences.put(
            tx,
            place.key_for_words,
            preferences.NOTE,
            note["value"],
            place.community,
            note["author"],
        )
    ending = f"{STORY}{place.story}"
    for name in preferences.OF_A_STORY:
        await fetch_in(
            tx,
            "INSERT INTO preferences SELECT place || $1, name, value, community, author, set_at"
            " FROM preferences WHERE name = $2 AND place IN ($ids)",
            threads,
            ending,
            name,
        )
    await fetch_in(
        tx,
        "INSERT INTO persona_choices SELECT person, place || $1, community, persona_id"
        " FROM persona_choices WHERE place IN ($ids)",
        threads,
        ending,
    )
    # A Telegram group's own note is also that of its topics.
    own = [each for each in (place.conversation, *threads) if each != place.community]
    query = "DELETE FROM preferences WHERE name = $1 AND place IN ($ids)"
    await fetch_in(tx, query, own, preferences.NOTE)
