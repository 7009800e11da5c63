"""The chronicle in story files, and the notes and summaries of released files and databases."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from emorag.core.chronicle.record import Record
from emorag.core.importing.stories import earlier
from emorag.core.storage.story import records
from emorag.core.storage.story.sources import refs
from tests.bot.commands.play.test_story_files import bring, exported, nothing_is_left, written
from tests.core.storage.test_released_schemas import as_released, restored  # noqa: F401
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR
from tests.support.story import all_told, go_quiet, scribe, takes_notes

VERSION_2 = Path(__file__).parents[2] / "fixtures" / "story-file-2.json"
RELEASED = pytest.mark.parametrize(
    "restored", ["sqlite-schema-13", "postgresql-schema-15"], indirect=True
)


async def next_prompt(club, model, place, person=MARA):
    """The story so far and the facts, at the start of a new scene."""
    await club.say(place, ADMIN, "/reset")
    await club.say(place, person, "Where do I live, and what have we promised?")
    return [
        "".join(re.findall(rf"(?s)\[{start}.*?\]", model.prompt()))
        for start in ("The story so far", "What you know to be true")
    ]


async def standing(club):
    """Each record's text, with the texts of those that it replaces."""
    rows = await club.engine.database.fetch("SELECT id FROM records")
    found = await records.by_id(club.engine.database, [row["id"] for row in rows])
    return {e.text: (e, [found[n].text for n in sorted(e.replaces)]) for e in found.values()}


async def test_a_file_of_version_2_has_its_notes_as_facts_and_summaries_as_chapters(
    dialect, club, model
):
    old = json.loads(data := VERSION_2.read_bytes())
    assert f"{len(old['memories'])} memories" in await bring(club, GARDEN, data)
    await club.engine.worker.drain()
    assert not any(map(takes_notes, model.requests))
    kept = await standing(club)
    first, second = (old["summaries"][at]["text"] for at in (1, 3))
    assert kept.keys() == {*(note["text"] for note in old["notes"]), first, second}
    assert kept["moved to Ostrava"][1] == ["lives in Leeds"]
    assert [text for text, (each, _) in kept.items() if each.by_hand] == [old["notes"][1]["text"]]
    new = json.loads(await exported(club, GARDEN))
    assert [e["text"] for e in new["lines"]] == [e["text"] for e in old["lines"]]
    assert [len(e["lines"]) for e in new["records"] if e["kind"] == "chapter"] == [30, 47]

    story, facts = await next_prompt(club, model, GARDEN)
    assert re.findall("opened the vault|fled down", story) == ["opened the vault", "fled down"]
    for fact in ("moved to Ostrava", "came from Zanzibar", "bring the lantern"):
        assert fact in facts


@pytest.mark.parametrize("tidied", [False, True])
async def test_erasure_reaches_all_of_a_file_of_version_2(dialect, club, tidied):
    await bring(club, GARDEN, VERSION_2.read_bytes())
    if tidied:
        await club.engine.worker.drain()
    await club.say(GARDEN, MARA, "/privacy erase yes")
    left = await all_told(club)
    assert not re.findall("Leeds|Ostrava|Pip|Zanzibar|Vey", left)
    for kept in ("Mind the step.", "work as a glazier", "They reached the barge."):
        assert kept in left


@RELEASED
async def test_a_released_database_has_its_notes_as_facts_and_summaries_as_chapters(
    restored,  # noqa: F811
    model,
):
    database = await as_released(restored)
    tables = ("notes", "summaries", "lines")
    before = [row["text"] for t in tables for row in await database.fetch(f"SELECT * FROM {t}")]
    await database.close()
    async with restored as club:
        left = await all_told(club)
        assert all(repr(text)[1:-1] in left for text in before)
        await club.router.settled()
        await club.engine.worker.drain()
        story, facts = await next_prompt(club, model, GARDEN)
        assert "Vey has moved to Leeds, and told of the road." in story
        assert "lives in Leeds" in facts
        model.script.append("Vey lives in Leeds. Mind the step.")
        await club.say(HALL, NOOR, "Where does Vey live?")
        await club.say(HALL, MARA, "/privacy erase yes")
        left = await all_told(club)
        assert "Mind the step." in left and "Leeds" not in left


@RELEASED
@pytest.mark.parametrize("scene", [0, -1], ids=["played", "imported"])
async def test_only_a_summarys_last_version_becomes_a_chapter(restored, model, scene):  # noqa: F811
    database = await as_released(restored)
    async with database.transaction() as tx:
        (first,) = await tx.fetch(
            "UPDATE summaries SET scene = $1 WHERE id = 1 RETURNING through_line", scene
        )
        last = first["through_line"] + 2
        await tx.execute(
            "INSERT INTO summaries (id, conversation, character_key, scope, scene, through_line,"
            " text) SELECT 90, conversation, character_key, scope, scene, through_line + 2,"
            " 'Vey is in Leeds. The road was long.' FROM summaries WHERE id = 1"
        )
        await tx.execute_many(
            "INSERT INTO sources (summary_id, kind, source_id, first_id, conversation)"
            " VALUES (90, $1, $2, $3, $4)",
            [("summary", 1, 0, ""), ("scene", last, last - 1, GARDEN.conversation)],
        )
        covered = await tx.fetch(
            "SELECT id FROM lines WHERE conversation = $1 AND id <= $2", GARDEN.conversation, last
        )
    await database.close()
    async with restored as club:
        await club.engine.worker.drain("rework")
        kept = await standing(club)
        assert not any("told of the road" in text for text in kept)
        chapter, _ = kept["Vey is in Leeds. The road was long."]
        cited = await records.cited_by(club.engine.database, [chapter.id])
        assert set(cited[chapter.id]) == set(refs(row["id"] for row in covered))
        await club.say(HALL, MARA, "/privacy erase yes")
        assert "Leeds" not in await all_told(club)


async def play_a_story(club, model):
    """In two channels and three scenes, with every kind of record."""
    model.default = scribe
    await club.say(HALL, ADMIN, "/story new")
    await club.say(HALL, ADMIN, "/character add anne")
    await club.say(GARDEN, ADMIN, "/story join 1")
    for place, person, text in (
        (HALL, MARA, "The key is Zanzibar."),
        (GARDEN, NOOR, "The key is stolen."),
        (HALL, MARA, "/reset"),
        (HALL, NOOR, "The gate is shut."),
        (GARDEN, NOOR, "The mill is old."),
    ):
        await club.say(place, person, text)
        await go_quiet(club)
    async with club.engine.database.transaction() as tx:
        rows = await tx.fetch("SELECT id FROM records WHERE kind = 'chapter' ORDER BY id")
        first, second, *_ = (await records.by_id(tx, [row["id"] for row in rows])).values()
        known = (await records.witnesses(tx, [first.id]))[first.id]
        cited = (await records.cited_by(tx, [second.id]))[second.id][:1]

        async def add(kind, about, text, cites=cited, **more):
            record = Record(
                kind, about, text, *(second.since,) * 2, second.conversation, second.scope
            )
            return await records.add(tx, replace(record, scene=second.scene, **more), known, cites)

        await add("arc", "Long ago", "A key came and went.", (), replaces={first.id, second.id})
        await add("player", "Mara", "Noor says she sings.", person=MARA.id, is_claim=True)
        await add("place", "Harbour", "Always foggy.", (), by_hand=True)
        closed = await add("thread", "The debt", "It is paid.", is_over=True)
        await add("person", "Osk", "Was buried at the ford.", is_past=True)
        # It is newer than what replaces it, as after an edit of an old line.
        opened = await add("thread", "The debt", "Noor owes a crown.", since=first.since)
        await tx.execute("INSERT INTO replacements VALUES ($1, $2)", closed, opened)


def without_ids(data):
    file = json.loads(data)
    lines = {line["id"]: (line["text"], line["said_at"]) for line in file["lines"]}
    texts = {each["id"]: each["text"] for each in file["records"]}
    scenes = {}
    for line in file["lines"]:
        scenes.setdefault(line["scene"], set()).add(lines[line["id"]])
    return [
        each
        | {
            "id": 0,
            "scene": scenes[each["scene"]],
            "lines": {lines[n] for n in each.get("lines", ())},
            "replaces": {texts[n] for n in each.get("replaces", ())},
            "sources": {texts[n] for e in each.get("sources", ()) for n in e.get("ids", ())},
        }
        for each in file["records"]
    ]


async def test_every_kind_of_record_makes_the_round_trip(dialect, club, model):
    await play_a_story(club, model)
    first = await exported(club, HALL)
    await bring(club, ELSEWHERE, first)
    await club.engine.worker.drain()
    before = without_ids(first)
    assert len(before) == 14 and without_ids(await exported(club, ELSEWHERE)) == before
    assert [each["about"] for each in before if each.get("is_past")] == ["Osk"]
    story, facts = await next_prompt(club, model, ELSEWHERE)
    assert re.findall(r"A key came|The \w+ is", story) == [
        "A key came",
        "The gate is",
        "The mill is",
    ]
    assert "Now stolen" in facts and "Noor says she sings." in facts
    await club.say(HALL, MARA, "/privacy erase yes")
    assert not re.findall("Zanzibar|sings", await all_told(club))


async def test_a_damaged_file_is_refused_and_changes_nothing(club, monkeypatch):
    old = json.loads(data := VERSION_2.read_bytes())
    new = {key: old[key] for key in ("format", "cast", "lines")} | {"version": 3}
    fact = {"id": 1, "kind": "thing", "text": "Lost.", "witnesses": ["holmes"]}
    for record, words in (
        (new | {"records": [fact, fact]}, "same id"),
        (new | {"records": [fact | {"kind": "rumour"}]}, "kind"),
        (new | {"records": [fact | {"since": 1e300}]}, "since"),
        (new | {"records": [fact | {"text": "a\0b"}]}, "text"),
        (new | {"records": [fact | {"replaces": [1]}]}, "replaces itself"),
        (
            new | {"records": [fact | {"replaces": [2]}, fact | {"id": 2, "replaces": [1]}]},
            "replaces itself",
        ),
        (new | {"records": {"id": 1}}, "records"),
        (new | {"version": "three"}, "version"),
        (new | {"version": 5}, "newer release"),
        (old | {"notes": old["notes"] * 2}, "same id"),
        (old | {"summaries": [{"id": 1}]}, "is missing"),
    ):
        answer = await bring(club, HALL, written(record))
        assert words in answer and "upload" in answer
    assert "upload" in await bring(club, HALL, data[:-200])
    monkeypatch.setattr(earlier, "_MOST_LINKS", 50)
    assert "overlap" in await bring(club, HALL, data)
    assert await nothing_is_left(club)
