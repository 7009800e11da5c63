from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from emorag.bot.report import words
from emorag.core.memory.memory import Memory, StoredMemory
from emorag.core.personality.report.contents import Report
from emorag.core.personality.report.period import Period
from emorag.core.personality.results import Assessment, Cause, Drift, Reading, Result
from tests.support.interviews import FORMS

BFI, MBTI = FORMS


def run(month, status, cause=None, **result):
    time = datetime(2026, month, 3, 23, tzinfo=UTC).timestamp()
    shift = 1.0 if status == "drifted" else 0.0
    first = Reading(
        BFI.dimensions[0], 2 + shift, 0.2, 8, 0, Drift(status, 2, shift, 0.3, 0, "", cause)
    )
    second = Reading(BFI.dimensions[1], 3, 0.2, 0, 0, Drift("steady", 3, 0, 0, 0, ""))
    found = Result((first, second), **result)
    return Assessment(month + 1, 1, "community:x", "bfi", {}, False, 1, 0, time, time, found)


def report(*runs, suspects=(), zone="UTC"):
    named = {n: StoredMemory(n, 1, "", Memory("Hello.", "Mara"), None) for n in suspects}
    return Report(
        SimpleNamespace(name="Ivy"),
        "community:x",
        runs,
        {"bfi": runs},
        None,
        Period(None, 0, {}, ()),
        (),
        named,
        (),
        zone,
    )


@pytest.mark.parametrize(
    ("cause", "suspects", "why"),
    [
        (Cause((7, 8), 0.9), (7, 8), "mostly from these two memories"),
        (Cause((7,), 0.3), (7,), "partly from this memory"),
        (Cause((7,), 0.9), (), "mostly from memories that are gone now"),
        (None, (), "though no single memory accounts for it"),
    ],
)
def test_a_drift_is_dated_from_the_last_steady_report_in_the_local_time(cause, suspects, why):
    runs = run(2, "steady"), run(3, "steady"), run(4, "unsure"), run(5, "drifted", cause)
    verdict = words.verdict(report(*runs, suspects=suspects, zone="Asia/Tokyo"))
    assert verdict == f"Ivy has become more outgoing since 4 March, {why}."


def test_an_unsure_trait_is_named_and_is_not_called_steady():
    assert "still in character" in words.verdict(report(run(3, "steady")))
    assert words.summary(report(run(3, "unsure"))) == [
        "Ivy shows no clear change, but the answers on extraversion were too few or too uneven "
        "to be sure.",
        "Ivy comes across as reserved.",
    ]


def test_the_cost_comes_last():
    summary = words.summary(report(run(3, "steady", calls=1200, tokens=90_000)))
    assert summary[-1] == "This report cost 1,200 model calls and 90,000 tokens."


@pytest.mark.parametrize(
    ("scores", "told"),
    [
        (
            (47, 46, 90, 53),
            "INTP (clearly thinking; leaning introverted, intuitive and perceiving)",
        ),
        (
            (47, 50, 90, None),
            "clearly thinking; leaning introverted; even on S/N; no score for P/J",
        ),
    ],
)
def test_a_type_shows_leanings(scores, told):
    axes = [Reading(*pair, 2, 8, 0) for pair in zip(MBTI.dimensions, scores, strict=True)]
    profile = replace(run(3, "steady"), baseline_id=None, result=Result(tuple(axes)))
    assert words.details(report(profile)) == [f"Type: {told}."]
