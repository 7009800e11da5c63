"""The personas that people keep in a community, and which they play where."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from emorag.core.memory.scope import STORY, story_of
from emorag.core.places.place import Place
from emorag.core.storage.database import Reader, Row, Transaction, insert, placeholders


@dataclass(frozen=True)
class Kept:
    id: int
    person: str
    name: str
    description: str | None
    story: int | None = None
    """The story that it was described in, and outside which it is not known."""


def _kept(row: Row) -> Kept:
    return Kept(row["id"], row["person"], row["name"], row["text"], row["story"])


async def kept_by(db: Reader, community: str, people: Collection[str]) -> list[Kept]:
    """Those of the community's stories too."""
    rows = await db.fetch(
        f"SELECT * FROM personas WHERE community = $1 AND person IN ({placeholders([*people], 2)})"
        " ORDER BY person, id",
        community,
        *people,
    )
    return list(map(_kept, rows))


async def kept_at(db: Reader, place: Place, people: Collection[str]) -> list[Kept]:
    return known_at(place, await kept_by(db, place.community, people))


def known_at(place: Place, kept: Collection[Kept]) -> list[Kept]:
    """A story's persona hides the same person's one of that name in the community."""
    shared = {(each.person, each.name): each for each in kept if each.story is None}
    own = {(each.person, each.name): each for each in kept if each.story == place.story}
    return list((shared | own).values())


async def choices(db: Reader, place: Place) -> dict[str, int | None]:
    """The id of the persona that each person plays here."""
    chain = place.story_chain
    query = f"SELECT * FROM persona_choices WHERE place IN ({placeholders(chain)})"
    rows = await db.fetch(query, *chain)
    broadest_first = sorted(rows, key=lambda row: -chain.index(row["place"]))
    return {row["person"]: row["persona_id"] for row in broadest_first}


async def add(tx: Transaction, place: Place, person: str, name: str, text: str | None) -> int:
    row = await insert(
        tx,
        "personas",
        community=place.community,
        story=place.story,
        person=person,
        name=name,
        text=text,
        set_at=time.time(),
    )
    return int(row["id"])


async def describe(tx: Transaction, place: Place, persona: Kept, text: str | None) -> int:
    """Returns its id here. A story shares the community's persona until either side changes it."""
    number = persona.id
    if persona.story is None and text != persona.description:
        if place.story:
            number = await _copy_into_story(tx, place, persona)
        else:
            query = "SELECT place FROM persona_choices WHERE persona_id = $1"
            playing = {story_of(row["place"]) for row in await tx.fetch(query, persona.id)}
            for story in filter(None, playing):
                await _copy_into_story(tx, replace(place, story=story), persona)
    await tx.execute(
        "UPDATE personas SET text = $2, set_at = $3 WHERE id = $1", number, text, time.time()
    )
    return number


async def _copy_into_story(tx: Transaction, place: Place, persona: Kept) -> int:
    number = await add(tx, place, persona.person, persona.name, persona.description)
    await tx.execute(
        "UPDATE persona_choices SET persona_id = $1 WHERE persona_id = $2 AND place LIKE $3",
        number,
        persona.id,
        f"%{STORY}{place.story}",
    )
    return number


async def choose(
    tx: Transaction, place: Place, chosen: Mapping[str, int | None], community_wide: bool = False
) -> None:
    """A choice for the whole community replaces those for its channels, but not its stories'."""
    if community_wide:
        await tx.execute_many(
            "DELETE FROM persona_choices WHERE person = $1 AND community = $2"
            f" AND place NOT LIKE '%{STORY}%'",
            [(person, place.community) for person in chosen],
        )
    target = place.community if community_wide else place.key_for_words
    if hiding := () if community_wide else place.overridden_at(target):
        await tx.execute_many(
            "DELETE FROM persona_choices WHERE person = $1 AND place = $2",
            [(person, nearer) for person in chosen for nearer in hiding],
        )
    await tx.execute_many(
        "INSERT INTO persona_choices VALUES ($1, $2, $3, $4)"
        " ON CONFLICT (person, place) DO UPDATE SET persona_id = excluded.persona_id",
        [(person, target, place.community, number) for person, number in chosen.items()],
    )


async def delete(tx: Transaction, persona_id: int) -> None:
    await tx.execute("DELETE FROM personas WHERE id = $1", persona_id)


async def all_of(db: Reader, person: str) -> list[tuple[str, Kept]]:
    """Each with its community."""
    rows = await db.fetch("SELECT * FROM personas WHERE person = $1 ORDER BY community, id", person)
    return [(row["community"], _kept(row)) for row in rows]
