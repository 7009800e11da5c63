"""Each fixture is a dump of a used database, as the release with that schema wrote it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from emorag.core.storage.migrate import bundled_migrations
from tests.support.club import HALL, MARA, Club

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("schema-*.sql"))


def test_the_current_schema_has_a_fixture():
    assert f"schema-{len(bundled_migrations('sqlite'))}" in [path.stem for path in FIXTURES]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
async def test_a_released_database_opens_whole_and_plays_on(fixture, tmp_path, model):
    with closing(sqlite3.connect(tmp_path / "emorag.db")) as database:
        database.executescript(fixture.read_text(encoding="utf-8"))
    async with Club(home=tmp_path, character="ivy") as club:
        club.new_id = lambda: f"discord:later{len(club.heard)}"
        assert "**s-c**" in await club.say(HALL, MARA, "/strategy")
        assert "nine hives" in await club.say(HALL, MARA, "/why")
        assert "Type:" in await club.say(HALL, MARA, "/personality")
        assert await club.say(HALL, MARA, "What is my owl called?") == "Quite so."
    for kept in (
        "A beekeeper.",
        "nine hives",
        "Vey: My owl is Hoots.",
        "I fear wasps.",
        "A smuggler.",
    ):
        assert kept in model.prompt()
