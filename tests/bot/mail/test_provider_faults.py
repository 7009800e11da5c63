"""Errors in the layouts that particular providers use."""

import pytest
from aiohttp import web

from emorag.core.models.server.complaint import read_complaint
from tests.loopback.openai import error, failure
from tests.support.club import ADMIN, HALL, MARA

PRIVACY_PAGE = "https://openrouter.ai/settings/privacy"


def from_google(message, delay, quota="GenerateRequestsPerMinutePerProjectPerModel-FreeTier"):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    fields = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return lambda body: web.json_response([{"error": fields}], status=429)


@pytest.mark.parametrize(
    ("step", "told", "logged"),
    [
        (
            failure(404, "No endpoints match your guardrails and data policy."),
            "owner",
            PRIVACY_PAGE,
        ),
        (
            error(404, metadata={"ineligibility_reasons": [{"configure_url": PRIVACY_PAGE}]}),
            "owner",
            PRIVACY_PAGE,
        ),
        (error(200, code=404, message="None match your data policy"), "owner", PRIVACY_PAGE),
        (failure(404, "No route. See our safety and moderation pages."), "owner", "EMORAG_MODEL"),
        (failure(400, "Content Exists Risk"), "content filter", "content filter"),
        (from_google("Quota exceeded, limit: 0, model: m", "17s"), "owner", "no quota for this"),
        (from_google("Quota exceeded, limit: 10, model: m", "47.5s"), "later", "pause of 48 s"),
        (from_google("limit: 20", "9s", "GenerateRequestsPerDayPerProject"), "later", "for today"),
    ],
    ids=["policy", "reasons", "inner", "plain-404", "risk", "no-quota", "long-wait", "daily"],
)
async def test_the_true_cause_is_named_after_one_request(club, model, caplog, step, told, logged):
    model.default = step
    assert told in await club.say(HALL, MARA, "Hello.")
    assert logged in caplog.text
    assert len(model.requests) == 1


async def test_a_short_wait_in_the_body_is_kept(club, model, caplog):
    model.default = from_google("Quota exceeded, limit: 5", "0.01s")
    assert "again in a moment" in await club.say(HALL, MARA, "Hello.")
    assert "asks for a pause" in caplog.text
    assert len(model.requests) == 3


@pytest.mark.parametrize(("delay", "seconds"), [("2.5s", 2.5), ("-1s", 0), ("soon", 0), ({}, 0)])
def test_a_wait_is_read_from_the_body(delay, seconds):
    body = {"error": {"details": [{"retryDelay": delay}]}}
    assert read_complaint(429, body, None).wait_seconds == seconds


@pytest.mark.parametrize(
    ("field", "words", "refused"),
    [
        ("reasoning_effort", '"safety-tuned:8b" does not support thinking', 1),
        ("presence_penalty", "Penalty is not enabled for this model", 1),
        ("reasoning_effort", "Dieses Modell denkt nicht", 4),
        ("presence_penalty", "Argument presencePenalty is off", 3),
    ],
)
async def test_a_refused_field_is_found_and_only_it_goes(
    club, model, caplog, field, words, refused
):
    extra = "reasoning_effort=low, presence_penalty=0.5, top_p=0.9, store=false"
    await club.restart(extra_body=extra, model="safety-tuned:8b")
    model.default = lambda body: failure(400, words) if field in body else "Fine."
    assert [await club.say(HALL, MARA, text) for text in ("One.", "Two.")] == ["Fine."] * 2
    assert len(model.requests) == refused + 2
    assert model.requests[0].keys() - model.requests[-1].keys() == {field}
    assert caplog.text.count("now go without") == 1
    assert f"without {field}" in caplog.text


async def test_no_guess_drops_a_field_that_may_guard_privacy(club, model):
    await club.restart(extra_body='store=false, region=eu, provider={"zdr": true}')
    model.default = failure(400, "No.")
    assert "owner" in await club.say(HALL, MARA, "Hello.")
    assert all(body.keys() >= {"store", "region", "provider"} for body in model.requests)


@pytest.mark.parametrize("typed", ["repetition_penalty", "repeat penalty"])
async def test_the_repetition_penalty_goes_under_each_name_that_is_taken(club, model, typed):
    await club.restart(extra_body="repetition_penalty=1.3")
    await club.say(HALL, MARA, "One.")
    assert model.requests[-1]["repeat_penalty"] == 1.3
    await club.say(HALL, ADMIN, f"/model character=holmes sampling={typed} 1.1")
    await club.say(HALL, MARA, "Two.")
    assert model.requests[-1]["repeat_penalty"] == model.requests[-1]["repetition_penalty"] == 1.1
    refusal = failure(400, "Unknown parameter: 'repeat_penalty'.")
    model.default = lambda body: refusal if "repeat_penalty" in body else "Fine."
    assert await club.say(HALL, MARA, "Three.") == "Fine."
    assert model.requests[-1]["repetition_penalty"] == 1.1
