import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.emotion.llm import parse_scores
from emorag.core.emotion.vector import EMOTIONS
from tests.loopback.openai import failure
from tests.support.cli import emorag_json
from tests.support.club import HALL, MARA

SCORES = dict(zip(EMOTIONS, range(1, 9), strict=True))
LISTED = [{"analysis": "because", "dim": name, "score": score} for name, score in SCORES.items()]


@pytest.mark.parametrize(
    "answer",
    [
        json.dumps(LISTED),
        f"Here you are:\n```json\n{json.dumps(LISTED[::-1], indent=1)}\n```\nDone.",
        repr(LISTED)[:-1] + ",",
        json.dumps({"result": LISTED}).upper(),
        json.dumps({name: f"{score}/10" for name, score in SCORES.items()}),
        json.dumps({name: {"score": s} for name, s in SCORES.items()}).replace(
            "acceptance", "trust"
        ),
        "\n".join(f"- **{name.title()}**: {score} (why)" for name, score in SCORES.items()),
    ],
)
def test_answers_are_read_in_the_shapes_that_models_give(answer):
    assert parse_scores(answer).tolist() == list(SCORES.values())


@pytest.mark.parametrize("joy", [0, 11, "high", None, True, float("nan")])
def test_one_bad_score_spoils_the_answer(joy):
    assert parse_scores(json.dumps({**SCORES, "joy": joy})) is None


@given(st.text('[]{}":, 1joy\\\n', max_size=200))
def test_nonsense_is_unusable_and_never_a_crash(answer):
    assert parse_scores(answer) is None


async def test_an_unusable_answer_or_a_dead_model_falls_back_to_local(home, model):
    model.script.extend([json.dumps(LISTED), "I would rather not.", failure(401)])
    rated = await emorag_json("emotion", "--rater", "llm", stdin="I am terrified!\n" * 3)
    assert rated[0] == {**SCORES, "rater": "llm"}
    for fallback in rated[1:]:
        assert fallback["rater"] == "local"
        assert max(EMOTIONS, key=fallback.get) == "fear"


async def test_a_reply_costs_one_call_locally_and_three_the_papers_way(club, model):
    model.default = lambda body: json.dumps(LISTED) if "You rate" in str(body) else "Indeed."
    await club.say(HALL, MARA, "Hello.")
    await club.engine.worker.drain()
    assert len(model.requests) == 1

    await club.restart(rater="llm")
    await club.say(HALL, MARA, "Hello again.")
    await club.engine.worker.drain()
    assert len(model.requests) == 1 + 3
    assert '{"answering": "Hello again.", "line": "Indeed."}' in model.prompt()
    rows = await club.engine.database.fetch(
        "SELECT rater FROM memories WHERE reply IS NOT NULL ORDER BY id"
    )
    assert [row["rater"] for row in rows] == ["local", "llm"]
