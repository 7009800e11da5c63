"""A story's file is whole, and so is its import."""

import bz2
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from emorag.core.actions.account import privacy
from emorag.core.actions.caller import Caller
from emorag.core.actions.play import stories, turns
from emorag.core.conversation.message import PlayerMessage
from emorag.core.errors import InputError, StorageError
from emorag.core.importing.stories import hidden_stories, story_file
from emorag.core.importing.stories.writing import StoryWriter
from emorag.core.storage.memory import memories
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, OWNER, attached

VERSION_1 = Path(__file__).parents[3] / "fixtures" / "story-file-1.json"
CLOSED = replace(HALL, room=HALL.conversation)
HIDDEN = replace(HALL, conversation="discord:112", parent=HALL.conversation, room="discord:112")


async def exported(club, place):
    await club.say(place, ADMIN, "/story export")
    return club.heard[-1].files[0].data


async def bring(club, place, data, person=ADMIN):
    return await club.say(place, person, "/story import", attachment=attached(data))


async def stored(club, place):
    """All that the place's running story holds, without its ids."""
    db = club.engine.database
    story = f"%/story:{(await club.engine.settings_at(place)).place.story}"
    said = await db.fetch("SELECT * FROM lines WHERE scope LIKE $1 ORDER BY said_at, id", story)
    kept = await db.fetch(
        "SELECT *, id IN (SELECT memory_id FROM mutes) AS muted FROM memories"
        " WHERE scope LIKE $1 ORDER BY id",
        story,
    )

    def fields(row, names):
        return [row[name] for name in names.split()], memories.unpack(row["emotion"] or b"")

    return [
        *(fields(row, "speaker text author said_at persona character_key") for row in said),
        *(fields(row, "text reply speaker time author pinned_for rater muted") for row in kept),
    ]


def same(first, second):
    pairs = list(zip(first, second, strict=True))
    return pairs and all(a == b and np.allclose(x, y, atol=0.001) for (a, x), (b, y) in pairs)


def long_story(turns, words=1):
    lines, kept = [], []
    for turn in range(turns):
        text, reply = f"Knock {turn % 3}.", f"Who is at door {turn % 3}? " * words
        both = {"author": MARA.id, "said_at": 1.7e9 + turn, "turn": str(turn), "in_scene": True}
        both["witnesses"] = ["holmes"]
        lines.append({"id": 2 * turn + 1, "speaker": "Mara", "text": text, **both})
        answer = {"character": "holmes", "answers": 2 * turn + 1, "speaker": "Holmes"}
        lines.append({"id": 2 * turn + 2, "text": reply, **answer, **both})
        of_lines = {"line": 2 * turn + 1, "reply_line": 2 * turn + 2}
        kept.append({"id": turn + 1, "character": "holmes", "author": MARA.id, **of_lines})
    head = {"format": "emorag-story", "version": 2, "cast": ["holmes"]}
    return head | {"lines": lines, "memories": kept}


def written(record):
    return json.dumps(record).encode()


async def nothing_is_left(club):
    tables = ("stories", "lines", "preferences", "jobs")
    rows = [
        row for each in tables for row in await club.engine.database.fetch(f"SELECT * FROM {each}")
    ]
    return rows == [] and await club.remembered() == []


async def test_pins_mutes_feelings_and_long_words_make_the_round_trip(dialect, club, model):
    word = "Llanfair" * 40
    await club.say(HALL, ADMIN, "/story new")
    model.script.append(f"So you live in {word}!")
    await club.say(HALL, MARA, f"I live in {word} now.")
    await club.say(HALL, NOOR, "I fear wasps.")
    await club.say(HALL, MARA, "/remember My owl is called Pip.")
    db = club.engine.database
    first, second, _ = await db.fetch("SELECT * FROM memories WHERE scope <> 'canon' ORDER BY id")
    await club.say(HALL, ADMIN, f"/mute {first['id']}")
    await club.say(HALL, ADMIN, f"/remember {second['id']}")
    async with db.transaction() as tx:
        angry = np.array([1, 1, 1, 1, 1, 1, 9, 1], np.float32)
        await memories.set_emotion(tx, memories.from_row(second), angry, "person")
    before = await stored(club, HALL)
    assert [values[-3:] for values, _ in before[-3:]] == [
        [None, "local", True],
        ["*", "person", False],
        [MARA.id, "local", False],
    ]
    await bring(club, GARDEN, await exported(club, HALL))
    await bring(club, ELSEWHERE, await exported(club, GARDEN))
    assert same(before, await stored(club, ELSEWHERE))


@pytest.mark.parametrize("now", [HALL, CLOSED], ids=["opened", "restricted"])
async def test_the_file_is_whole_whoever_could_see_the_channel(dialect, club, now):
    await club.say(HALL, ADMIN, "/story new")
    await club.say(HALL, MARA, "The password is marigold.")
    await club.router.restrict(CLOSED)
    await club.router.set_audiences(HALL.community, {HALL.conversation: "a", "discord:9": "a"})
    await club.say(CLOSED, MARA, "The password is thistle.")
    await club.router.set_audiences(HALL.community, {HALL.conversation: "b"} if now.room else {})
    await club.say(now, MARA, "The password is foxglove.")
    await club.say(HIDDEN, MARA, "The password is juniper.")
    file = json.loads(await exported(club, now))
    assert "2 lines from private threads" in club.heard[-1].text
    assert (len(file["lines"]), len(file["memories"])) == (6, 3)
    assert len(json.loads(await exported(club, HIDDEN))["lines"]) == 8


async def test_a_story_of_4000_turns_is_packed_and_comes_back_whole(dialect, club):
    assert "4000 memories" in await bring(club, HALL, written(long_story(4000, words=150)))
    data = await exported(club, HALL)
    assert len(data) <= story_file.MAX_SENT_BYTES < len(bz2.decompress(data))
    await bring(club, ELSEWHERE, data)
    assert same(await stored(club, HALL), await stored(club, ELSEWHERE))


async def test_a_file_of_version_1_opens_whole(dialect, club, model):
    old = json.loads(data := VERSION_1.read_bytes())
    assert f"{len(old['memories'])} memories" in await bring(club, GARDEN, data)
    new = json.loads(await exported(club, GARDEN))
    assert (new["name"], new["scene_note"]) == ("The Heist", "The vault floods at midnight.")
    for part, before in (("lines", "lines"), ("records", "notes")):
        assert [(e["text"], e.get("in_scene")) for e in new[part]] == [
            (e["text"], e.get("in_scene")) for e in old[before]
        ]
    assert await club.remembered() == [(e["text"], e.get("reply")) for e in old["memories"]]
    await club.say(GARDEN, MARA, "Is it raining?")
    for kept in ("Vey: Is it raining?", "thistle", "Ольга ждёт", "floods at midnight"):
        assert kept in model.prompt()
    await club.say(GARDEN, MARA, "/privacy erase yes")
    assert "Pip" not in str(await club.remembered())


def midway(monkeypatch, step):
    """Runs a step between two of an import's transactions."""
    page, count = StoryWriter.page, iter(range(100))

    @asynccontextmanager
    async def interrupted(writer):
        if next(count) == 2:
            await step()
        async with page(writer) as tx:
            yield tx

    monkeypatch.setattr(StoryWriter, "page", interrupted)


async def test_play_goes_on_during_an_import_and_sees_none_of_it(dialect, club, model, monkeypatch):
    seen = []

    async def play():
        assert len(await club.engine.database.fetch("SELECT 1 FROM lines")) == 400
        seen.append(await stories.shelf(club.engine, Caller(NOOR, HALL)))
        turn = await turns.compose(club.engine, HALL, [PlayerMessage(NOOR, "Who knocks?")])
        await turns.commit(club.engine, turn)

    midway(monkeypatch, play)
    assert "250 memories" in await bring(club, HALL, written(long_story(250)))
    assert seen == [stories.Shelf(None, [], [])]
    assert "at door" not in model.prompt()
    await club.say(HALL, MARA, "Hello")
    assert "Knock 0." in model.prompt() and "Who knocks?" not in model.prompt()


async def test_a_failed_import_leaves_nothing(dialect, club, monkeypatch):
    async def fail():
        raise StorageError("The disk is full.")

    midway(monkeypatch, fail)
    assert "Now playing" not in await bring(club, HALL, written(long_story(250)))
    assert await nothing_is_left(club)


async def test_what_a_crash_leaves_is_hidden_and_then_removed(dialect, club, monkeypatch):
    async def fail(*_):
        raise StorageError("The disk is full.")

    with monkeypatch.context() as patch:
        midway(patch, fail)
        patch.setattr(hidden_stories, "discard", fail)
        await bring(club, HALL, written(long_story(250)))
    await club.restart()
    assert "by its number" in await club.say(HALL, ADMIN, "/story resume 1")
    async with club.engine.database.transaction() as tx:
        assert await tx.fetch("UPDATE jobs SET due_at = 0 RETURNING 1")
    await club.engine.worker.drain()
    assert await nothing_is_left(club)


async def test_an_erasure_during_an_import_is_not_undone(dialect, club, monkeypatch):
    midway(monkeypatch, lambda: privacy.erase(club.engine, Caller(MARA, GARDEN)))
    assert "Nothing was imported" in await bring(club, HALL, written(long_story(250)))
    assert await nothing_is_left(club)


async def test_an_import_obeys_the_limits(club):
    small = long_story(2)
    wordy = [e | {"text": f"{e['id']} {'x' * 99_000}"} for e in long_story(26)["lines"]]
    persona = {"person": MARA.id, "name": "Vey", "description": "x" * 601}
    for data, words in (
        (written(small | {"lines": wordy, "memories": []}), "owner can import"),
        (written(small | {"scene_note": "x" * 1001}), "over 1,000"),
        (written(small | {"personas": [persona]}), "over 600"),
        (written(small | {"zone": "Mars/Olympus"}), "zone"),
        (written(small | {"lines": []}), "has no text"),
        (written(small | {"lines": small["lines"] * 2}), "same id"),
        (bz2.compress(written(small))[:-9], "cut short"),
        (bz2.compress(b" " * 2**20) * 65, "unpacks to over"),
    ):
        assert words in await bring(club, HALL, data)
    assert await nothing_is_left(club)
    big = written(small | {"lines": wordy, "memories": []})
    assert "Now playing" in await bring(club, HALL, big, OWNER)
    await exported(club, HALL)
    assert "only a bot's owner" in club.heard[-1].text


async def test_an_import_is_moderated(club, monkeypatch):
    checked = []

    async def moderate(texts):
        checked.extend(texts)
        if "Who is at door 2? " in texts:
            raise InputError("That was held back.")

    monkeypatch.setattr(club.engine, "moderator", moderate)
    assert "held back" in await bring(club, HALL, written(long_story(3)))
    assert await nothing_is_left(club)
    await bring(club, HALL, VERSION_1.read_bytes())
    assert {"lives in Leeds", "The password is thistle.", "Vey"} <= set(checked)


async def test_a_file_of_version_3_opens_whole(club):
    await bring(club, HALL, VERSION_1.with_name("story-file-3.json").read_bytes())
    assert [text for text, _ in await club.remembered()] == [
        "The bridge is broken.",
        "The ferry is late.",
    ]
    assert "Now broken" in await club.say(HALL, ADMIN, "/notes bridge")
