"""Data in the shapes that earlier releases stored, which is converted once."""

import json

import pytest

from emorag.core.cast import limits
from tests.bot.commands.cast.test_importing import BOOK, upload
from tests.core.storage.test_released_schemas import as_released, restored  # noqa: F401
from tests.support.cards import archive, card, entry, picture
from tests.support.club import ADMIN, HALL, MARA, attached

pytestmark = pytest.mark.parametrize(
    "restored", ["sqlite-schema-13", "postgresql-schema-15"], indirect=True
)


async def store(club, statement, rows):
    database = await as_released(club)
    async with database.transaction() as tx:
        await tx.execute_many(statement, rows)
    await database.close()


async def test_a_recall_gains_the_fields_that_it_lacks(restored):  # noqa: F811
    first = {"strategy": "s-c", "emotion": [1.0] * 8, "hits": []}
    empty = {"lore": [], "notes": [], "bookmark": {}, "variables": {}}
    shapes = [
        first,
        first | {"lore": ['"notes": [', "Bees"]},
        first | {"notes": [4], "variables": {"bookmark": "{", "lore": "["}},
        first | empty | {"bookmark": {"replies": 3}},
    ]
    rows = [(900 + at, json.dumps(shape)) for at, shape in enumerate(shapes)]
    await store(
        restored,
        "INSERT INTO lines (id, conversation, community, scope, turn, author, speaker, text,"
        " said_at, recall) VALUES ($1, '', '', '', '', '', '', '', 4e9, $2)",
        rows,
    )
    await store(
        restored,
        "INSERT INTO takes VALUES ($1, '', 0, $2, $3)",
        [(*row, b"") for row in rows],
    )
    async with restored as club:
        for rest in (
            "lines WHERE id >= 900 ORDER BY id",
            "takes WHERE line_id >= 900 ORDER BY line_id",
        ):
            found = await club.engine.database.fetch(f"SELECT recall FROM {rest}")
            assert [json.loads(row["recall"]) for row in found] == [empty | s for s in shapes]


async def test_a_profile_stored_over_the_limits_plays_and_loses_nothing(restored, model):  # noqa: F811
    stored = {
        "name": "Oak",
        "greeting": "ha " * 170_000 + "end",
        "aliases": [f"alias{n}" for n in range(50_000)],
        "card": {
            "data": {"extensions": {"junk": "x" * 3_000_000, "depth_prompt": {"prompt": "Hums."}}}
        },
        "lorebook": {"entries": [entry(["mill"], "Haunted.", junk="x" * 60_000)]},
    }
    await store(
        restored,
        "INSERT INTO characters (owner, id, name, profile) VALUES ($1, 'oak', 'Oak', $2)",
        [(HALL.community, json.dumps(stored))],
    )

    async def check(club):
        await club.say(HALL, ADMIN, "/reset yes")
        assert 0 < len(await club.say(HALL, MARA, "/start")) <= limits.CHARACTERS["greeting"]
        assert await club.say(HALL, MARA, "alias7, the mill?", addressed=False) == "Quite so."
        assert "Haunted." in model.prompt()
        assert "Hums." in model.prompt()
        played = await club.engine.characters.with_id(HALL.community, "oak")
        limits.check_profile(played.profile, "Oak")
        await club.say(HALL, ADMIN, "/export oak json")
        data = json.loads(club.heard[-1].files[0].data)["data"]
        assert (data["personality"], data["first_mes"]) == ("Blunt.", stored["greeting"])
        assert data["extensions"]["emorag"]["aliases"] == stored["aliases"]
        assert len(data["extensions"]["junk"]) == 3_000_000

    async with restored as club:
        assert (
            len(await club.engine.database.fetch("SELECT 1 FROM characters WHERE playable <> ''"))
            == 1
        )
        await club.say(HALL, ADMIN, "/character switch oak")
        await club.say(HALL, ADMIN, "/edit oak personality Blunt.")
        assert "`junk` takes" in await upload(club, HALL, BOOK, "into=oak")
        await check(club)

        pack = attached(archive({"joy.png": picture()}))
        assert "joy" in await club.say(HALL, ADMIN, "/import into=oak", attachment=pack)
        await check(club)

        small = card(name="Oak", first_mes="Hello.")
        await upload(club, HALL, small, "id=oak")
        assert not await club.engine.database.fetch("SELECT 1 FROM characters WHERE playable <> ''")
        await upload(club, HALL, small, "id=oak mode=undo")
        await check(club)
