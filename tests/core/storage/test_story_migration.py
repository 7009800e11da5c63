"""Stories from before each had its own settings, and copies from before any was private."""

import pytest

from emorag.core.places.place import Place
from emorag.core.storage.postgres import PostgresDatabase
from emorag.core.storage.sqlite import SqliteDatabase
from tests.core.storage.test_released_schemas import restored  # noqa: F401
from tests.support.club import ADMIN, GARDEN, HALL, MARA

STAIR = Place("discord:109", HALL.community)
THREAD = Place("discord:110", HALL.community, parent="discord:120")
BEFORE = """
INSERT INTO stories VALUES (7, 'discord:100', 'discord:110', '', 'In a thread', 5, 1)
INSERT INTO stories VALUES (8, 'discord:100', 'discord:109', '', 'Archived', 5, 0)
INSERT INTO lines (id, conversation, community, scope, turn, author, speaker, text, said_at) \
VALUES (900, 'discord:109', 'discord:100', 'community:discord:100/story:8', '', '', '', 'Hi', 6)
INSERT INTO characters (key, owner, id, name, profile) \
VALUES (900, '', 'tom', 'Tom', '{"name":"Tom"}')
INSERT INTO characters (key, owner, id, name, profile) \
VALUES (901, '', 'bo', 'Bo', '{"name":"Bo","description":"A spy."}')
INSERT INTO characters (key, owner, id, name, profile, base_key) VALUES (902, 'discord:100', \
'bo', 'Bo', '{"name":"Bo","description":"A spy.","personality":"Merry."}', 901)
INSERT INTO witnesses VALUES (900, 900)
INSERT INTO preferences VALUES ('discord:109', 'note', 'A secret stair.', 'discord:100', '', 4e9)
INSERT INTO preferences VALUES ('discord:120', 'note', 'A wide lawn.', 'discord:100', '', 1)
INSERT INTO preferences VALUES ('discord:120', 'real time', 'off', 'discord:100', NULL, 1)
INSERT INTO personas VALUES (900, 'discord:100', 'discord:3', 'Kit', 'A sweep.', 1)
INSERT INTO persona_choices VALUES ('discord:3', 'discord:109', 'discord:100', 900)
"""


@pytest.mark.parametrize("restored", ["sqlite-schema-8", "postgresql-schema-10"], indirect=True)
async def test_running_stories_play_on_unchanged(restored, model, tmp_path):  # noqa: F811
    url = restored.settings["database_url"]
    database = await (
        PostgresDatabase.open(url) if url else SqliteDatabase.open(tmp_path / "emorag.db")
    )
    async with database.transaction() as tx:
        for statement in BEFORE.strip().splitlines():
            await tx.execute(statement)
    await database.close()
    async with restored as club:
        await club.say(STAIR, MARA, "Hello")
        for kept in ("A beekeeper.", "A secret stair.", "Kit: Hello", "A sweep."):
            assert kept in model.prompt()
        assert "A wide lawn." in await club.say(THREAD, ADMIN, "/scene")
        assert "Real time is off" in await club.say(THREAD, MARA, "/time")
        assert "can join" in await club.say(GARDEN, ADMIN, "/story join 7")
        await club.say(GARDEN, ADMIN, "/story join 1")
        await club.say(GARDEN, MARA, "Hello")
        for kept in ("A beekeeper.", "A secret stair.", "Kit: Hello", "A sweep."):
            assert kept in model.prompt()
        await club.say(STAIR, ADMIN, "/story archive")
        assert "secret" not in await club.say(STAIR, ADMIN, "/scene")
        assert "Present: Tom." in await club.say(STAIR, ADMIN, "/story resume 8")
        assert "secret" not in await club.say(STAIR, ADMIN, "/scene")
        shown = await club.say(HALL, ADMIN, "/character show bo")
        assert "Merry." in shown and "spy" not in shown
