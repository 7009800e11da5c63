"""Data in the shapes that earlier releases stored, which is converted once."""

import json

import pytest

from tests.core.storage.test_released_schemas import as_released, restored  # noqa: F401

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
