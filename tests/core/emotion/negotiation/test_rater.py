import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.chronicle.timing import WATCH
from emorag.core.emotion.negotiation import meters
from emorag.core.emotion.negotiation.meters import BudgetSpentError, DailyBudget
from emorag.core.emotion.negotiation.rater import led_by, unsure
from emorag.core.emotion.negotiation.task import EMOTION
from emorag.core.emotion.vector import EMOTIONS, describe
from emorag.core.storage.memory import memories
from tests.loopback.openai import failure
from tests.support.cli import emorag_json
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, OWNER, VAULT, Club, dm

TORN = [1, 1, 5, 1, 1, 1, 5, 1]
SURE = [9, 1, 1, 1, 1, 1, 1, 1]


def fear(score):
    scores = ", ".join(f"{name} {score if name == 'fear' else 1}" for name in EMOTIONS)
    return f"Reason: a *trembling* voice.\nDecision: fear\nScores: {scores}"


@pytest.fixture
async def club(home, panel):
    panel.update(a=fear(8), b=fear(6))
    async with Club(rater="negotiated") as club:
        yield club


async def remember(club, scores=TORN, place=HALL):
    """A turn whose local scores are `scores`, with its job still waiting."""
    await club.say(place, MARA, "My secret is marzipan.")
    async with club.engine.database.transaction() as tx:
        (row,) = await tx.fetch("SELECT * FROM memories ORDER BY id DESC LIMIT 1")
        await memories.set_emotion(tx, memories.from_row(row), np.float32(scores), "local")
    return row["id"]


async def rating(club, memory_id):
    await club.engine.worker.drain()
    (row,) = await memories.rows_by_id(club.engine.database, [memory_id])
    return row["rater"], memories.unpack(row["emotion"]).tolist()


def negotiating(model):
    return [request for request in model.requests if request["model"] != "scripted"]


@pytest.mark.parametrize(
    ("scores", "expected"), [(TORN, True), (SURE, False), ([1] * 8, False), ([2.4] + [1] * 7, True)]
)
def test_unsure_means_no_clear_lead(scores, expected):
    assert unsure(np.float32(scores)) is expected


@given(st.sampled_from(EMOTION.labels), st.lists(st.floats(1, 10), min_size=8, max_size=8))
def test_scores_always_follow_the_agreed_label(label, scores):
    result = led_by(label, np.float32(scores))
    assert str(describe(result)).startswith(label)
    assert 1 <= result.min() <= result.max() <= 10


async def test_the_command_gives_agreed_scores_or_marks_the_local_ones(home, panel):
    async def rate(rater="negotiated"):
        return (await emorag_json("emotion", "--rater", rater, stdin="I am so happy!"))[0]

    panel.update(a=fear(8), b=fear(6))
    assert await rate() == {**dict.fromkeys(EMOTIONS, 1), "fear": 7, "rater": "negotiated"}
    panel.update(a="She is sad.", b="Sadness.")
    assert max(EMOTIONS, key=(await rate()).get) == "sadness"
    panel.update(b="Anger.")
    assert await rate() == {**await rate("local"), "rater": "unresolved"}


async def test_only_unsure_memories_are_negotiated(club, model):
    assert await rating(club, await remember(club, SURE)) == ("local", SURE)
    torn = await remember(club)
    assert not negotiating(model)
    assert await rating(club, torn) == ("negotiated", [1, 1, 7, 1, 1, 1, 1, 1])
    assert "marzipan" in model.prompt()
    explained = [r for r in model.requests if r["messages"][0]["content"].startswith("Explain")]
    assert explained and "marzipan" not in str(explained)


async def test_negotiation_waits_for_a_live_turn(club, model, monkeypatch):
    traffic, reached = club.engine.traffic, asyncio.Event()
    give_way = traffic.give_way

    async def watched():
        reached.set()
        await give_way()

    monkeypatch.setattr(traffic, "give_way", watched)
    await remember(club)
    with traffic.live():
        draining = asyncio.create_task(club.engine.worker.drain())
        await reached.wait()
        # A whole turn that began later is answered first.
        assert await club.say(GARDEN, MARA, "Hello.") == "Quite so."
        assert not negotiating(model)
    await draining
    assert negotiating(model)


@pytest.mark.parametrize("step", ["Who can say?", failure(401), "Anger."])
async def test_an_unresolved_memory_keeps_its_vector_and_is_recorded(club, model, panel, step):
    panel["b"] = step
    memory_id = await remember(club)
    assert await rating(club, memory_id) == ("local", TORN)
    shown = await club.say(HALL, ADMIN, f"/negotiation {memory_id}")
    assert "unresolved" in shown and model.url not in shown


async def test_the_budget_counts_every_call_and_outlasts_a_restart(club, model, monkeypatch):
    monkeypatch.setattr(meters, "today", lambda: "2030-01-01")
    for _ in range(2):
        await club.restart(negotiation_daily_calls=11)
        assert await rating(club, await remember(club)) == ("local", TORN)
        assert len(negotiating(model)) == 11
    rows = await club.engine.database.fetch("SELECT calls FROM negotiations")
    assert [row["calls"] for row in rows] == [11]

    monkeypatch.setattr(meters, "today", lambda: "2030-01-02")
    assert (await rating(club, await remember(club)))[0] == "negotiated"


@pytest.mark.parametrize("calls", [0, 3])
async def test_racing_spenders_cannot_overdraw(database, calls):
    spenders = [DailyBudget(database, calls).spend() for _ in range(8)]
    results = await asyncio.gather(*spenders, return_exceptions=True)
    assert sum(isinstance(result, BudgetSpentError) for result in results) == 8 - calls


@pytest.mark.parametrize("midway", [False, True])
async def test_erasing_a_memory_leaves_no_transcript(club, panel, midway):
    database, memory_id = club.engine.database, await remember(club)

    async def erase(body=None):
        async with database.transaction() as tx:
            await memories.remove(tx, [memory_id])
        return fear(6)

    if midway:
        panel["b"] = erase
    await club.engine.worker.drain()
    assert len(await database.fetch("SELECT * FROM negotiations")) == (not midway)
    await erase()
    assert not await database.fetch("SELECT * FROM negotiations")
    assert not await database.fetch("SELECT * FROM jobs WHERE kind <> $1", WATCH)


async def test_transcripts_are_for_admins_and_stay_in_their_scope(club):
    public, restricted, private = [await remember(club, place=p) for p in (HALL, VAULT, dm(MARA))]
    await club.engine.worker.drain()
    for command in ("/negotiation", f"/negotiation {public}"):
        assert "Only an admin" in await club.say(HALL, MARA, command)
    for place, person, visible in [
        (GARDEN, ADMIN, {public}),
        (VAULT, ADMIN, {public, restricted}),
        (ELSEWHERE, OWNER, set()),
        (dm(MARA), MARA, {private}),
    ]:
        listed = await club.say(place, person, "/negotiation")
        for memory_id in (public, restricted, private):
            shown = await club.say(place, person, f"/negotiation {memory_id}")
            assert (
                (f"**{memory_id}.**" in listed) == ("trembling" in shown) == (memory_id in visible)
            )
    assert r"a \*trembling\* voice" in club.heard[-1].text
    for typed in ("x", "9" * 30, "²"):
        assert "no negotiation" in await club.say(HALL, ADMIN, f"/negotiation {typed}")
