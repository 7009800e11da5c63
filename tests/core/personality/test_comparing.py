import pytest

from tests.loopback.openai import failure
from tests.support.cli import emorag, emorag_json
from tests.support.club import HALL, MARA
from tests.support.culprits import measure
from tests.support.interviews import FORMS, PLANTED, ScriptedInterview

IN_THE_HALL = ("assess", "holmes", "--community", HALL.community)


@pytest.fixture
def interview(model):
    model.default = ScriptedInterview(noise=0)
    return model.default


async def calls(model, *arguments):
    before = len(model.requests)
    (result,) = await emorag_json(*arguments)
    return len(model.requests) - before, result


async def test_a_steady_character_costs_at_most_sixty_calls(club, model, interview):
    await emorag_json("assess", "holmes")
    await club.say(HALL, MARA, "/reset")
    assert (await calls(model, *IN_THE_HALL))[0] == 0

    for item in FORMS[0].items[::3]:
        await club.say(HALL, MARA, f"I wonder. {item.text('en')}")
    spent, result = await calls(model, *IN_THE_HALL)
    assert 40 <= spent <= 60
    assert {each["status"] for each in result["drift"].values()} == {"steady"}
    (row,) = await club.engine.database.fetch("SELECT result FROM assessments ORDER BY -id LIMIT 1")
    assert f'"calls":{spent},' in row["result"]


async def test_tracing_a_drift_resumes_and_clears_the_turns_around_it(club, model, interview):
    short = FORMS[0].short()
    for item in short.items_of(short.dimensions[0]):
        await club.say(HALL, MARA, "I bought new boots, and they pinch.")
        await club.say(HALL, MARA, f"{PLANTED}! {item.text('en')}")
    rows = await club.engine.database.fetch(f"SELECT id FROM memories WHERE text LIKE '{PLANTED}%'")

    async def is_tracing():
        return await club.engine.database.fetch("SELECT 1 FROM answers WHERE trial < 0")

    async def until_tracing(body):
        return failure(401) if await is_tracing() else interview(body)

    model.default = until_tracing
    assert (await emorag(*IN_THE_HALL, "--short")).exit_code == 1
    model.default = interview
    _, result = await calls(model, *IN_THE_HALL, "--short")
    cause = result["drift"]["extraversion"]["cause"]
    assert (set(cause["memory_ids"]), cause["share"]) == ({row["id"] for row in rows}, 1)
    stored = await club.engine.database.fetch("SELECT 1 FROM answers")
    assert len(interview.prompts) == len(stored)


async def test_culprits_among_two_hundred_memories_are_named(tmp_path):
    count = (await measure(tmp_path, reports=9, rounds=6))[0]
    assert count["right"] >= 0.8 * max(count["named"], count["planted"])
