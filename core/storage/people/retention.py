"""Finds what is older than the retention period."""

from collections import defaultdict

from emorag.core.memory.scope import community_of
from emorag.core.storage.database import Reader, Transaction
from emorag.core.storage.people import preferences


async def old_story(db: Reader, cutoff: float) -> dict[str, tuple[list[int], list[int]]]:
    """Returns the ids of old lines, and of players' old memories, for each community."""
    found: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for row in await db.fetch(
        "SELECT id, community FROM lines WHERE said_at < $1 ORDER BY id DESC", cutoff
    ):
        found[row["community"]][0].append(row["id"])
    for row in await db.fetch(
        "SELECT id, scope FROM memories WHERE author IS NOT NULL AND stored_at < $1", cutoff
    ):
        found[community_of(row["scope"])][1].append(row["id"])
    return found


async def remove_unused_personas(tx: Transaction, cutoff: float) -> bool:
    """Removes old personas and notes whose player has no line left. Returns whether any went."""
    rows = await tx.fetch(
        "DELETE FROM personas WHERE set_at < $1 AND NOT EXISTS (SELECT 1"
        " FROM lines l WHERE l.author = personas.person AND l.community = personas.community)"
        " RETURNING 1",
        cutoff,
    )
    await tx.execute("DELETE FROM members WHERE manager = 0 AND blocked = 0")
    # Any other record has gone with the lines that it cited.
    corrected = await tx.fetch(
        "DELETE FROM records WHERE since < $1 AND by_hand = 1 AND NOT EXISTS (SELECT 1 FROM lines l"
        " WHERE l.community = records.community AND records.person IN (l.author, '')) RETURNING 1",
        cutoff,
    )
    return bool(rows or corrected)


async def remove_unused_texts(tx: Transaction, cutoff: float) -> bool:
    """Removes old interview answers and idle scenes' old notes. Returns whether any went."""
    notes = await tx.fetch(
        "DELETE FROM preferences WHERE name = $2 AND set_at < $1"
        " AND NOT EXISTS (SELECT 1 FROM lines l WHERE l.conversation = preferences.place)"
        " AND NOT EXISTS (SELECT 1 FROM stories s JOIN lines l ON l.community = s.community"
        "  WHERE preferences.place LIKE '%/story:' || s.id AND l.scope LIKE '%/story:' || s.id)"
        " RETURNING 1",
        cutoff,
        preferences.NOTE,
    )
    answers = await tx.fetch(
        "UPDATE answers SET text = '' WHERE text <> '' AND assessment_id IN"
        " (SELECT id FROM assessments WHERE started_at < $1) RETURNING 1",
        cutoff,
    )
    return bool(notes or answers)
