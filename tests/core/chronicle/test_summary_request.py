import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.chronicle.line import Line
from emorag.core.chronicle.note import Note
from emorag.core.chronicle.note_checking import is_supported
from emorag.core.chronicle.summary_request import SummaryRequest
from emorag.core.models import tokens
from emorag.core.models.chat import Completion

LINES = [
    Line("Mara", "I have moved to Leeds.", "mara", 10, id=11),
    Line("Ivy", "So you own a castle. I will bring you honey.", "mara", 11, 1, id=12),
    Line("Noor", "Mara lives in Hull.", "noor", 12, id=13),
]
SHEETS = [
    [Note(7, 5, "mara", "home", "lives in York", 1)],
    [Note(8, 8, "noor", "home", "lives in Bath", 1)],
]
MOVED = {"player": "Mara", "topic": "home", "note": "lives in Leeds", "lines": [1], "replaces": 1}


def read(answer, truncated=False, sheets=SHEETS):
    text = answer if isinstance(answer, str) else json.dumps({"summary": "", "notes": answer})
    return SummaryRequest("Ivy", "", LINES, sheets, 0, 8192).read(Completion(text, truncated, 1))


@pytest.mark.parametrize(
    "change", [{}, {"lines": "L1", "replaces": "Note 1"}, {"player": " mara", "lines": [1, 3, 99]}]
)
def test_a_supported_note_replaces_the_old_one(change):
    (proposal,) = read([MOVED | change]).notes
    assert proposal.note == Note(0, 5, "mara", "home", "lives in Leeds", 10)
    assert proposal.cited == LINES[:1]


@pytest.mark.parametrize(
    "change",
    [
        {"lines": []},
        {"lines": None},
        {"lines": [99]},
        {"lines": [2]},
        {"note": "lives in Paris"},
        {"note": "lives in York"},
        {"note": "lives in Hull", "lines": [3]},
        {"note": "owns a castle", "topic": "belongings", "lines": [2]},
        {"player": "Noor"},
        {"player": "Ivy"},
        {"note": ["Leeds"]},
        {"note": "moved to Leeds " * 20},
    ],
)
def test_any_other_note_is_dropped(change):
    assert read([MOVED | change]).notes == []


def test_a_character_can_promise_and_nobody_replaces_anothers_note():
    promise = {"topic": "promise", "note": "Ivy will bring honey", "lines": [2], "replaces": 2}
    (proposal,) = read([MOVED | promise]).notes
    assert (proposal.note.person, proposal.note.subject) == ("mara", 0)


@pytest.mark.parametrize(("topic", "kept"), [("promise", True), ("kin", False)])
def test_only_an_open_matter_may_name_the_player_who_was_called_you(topic, kept):
    lines = [*LINES, Line("Noor", "I will shoe your mule.", "noor", 13, id=14)]
    note = {"player": "Noor", "topic": topic, "note": "will shoe Mara's mule", "lines": [4]}
    answer = Completion(json.dumps({"summary": "", "notes": [note]}), False, 1)
    assert bool(SummaryRequest("Ivy", "", lines, SHEETS, 0, 8192).read(answer).notes) == kept


def test_an_answer_that_was_cut_loses_its_last_note_or_its_summary():
    whole = json.dumps(
        {"summary": "Mara has moved to Leeds, and Ivy will bring honey.", "notes": [MOVED]}
    )
    assert len(read(f"Here it is:\n```json\n{whole}\n```").notes) == 1
    assert read(whole[:-5], truncated=True).notes == []
    assert read(whole[:50], truncated=True).summary == ""


def test_a_small_model_is_asked_only_for_a_summary():
    request = SummaryRequest("Ivy", "", LINES, None, 0, 4096)
    assert "JSON" not in str(request.messages)
    summary = "Mara has moved to Leeds, and Ivy will bring honey."
    assert read(summary, sheets=None).summary == summary
    assert read([MOVED], sheets=None).notes is None


@pytest.mark.parametrize(
    ("note", "evidence", "supported"),
    [
        ("is allergic to walnuts", "I can't eat walnuts, they make me swell up.", True),
        ("is allergic to peanuts", "I am allergic to walnuts.", False),
        ("has a sister named Ann", "My sister Ann is coming.", True),
        ("has a sister named Eve, who is coming", "My sister Ann is coming.", False),
        ("owes Tom 50 crowns", "I owe Tom 40 crowns.", False),
        ("живёт в Твери", "Я переехала в Тверь.", True),
        ("живёт в Казани", "Я переехала в Тверь.", False),
        ("住在杭州", "我搬到杭州了。", True),
        ("住在北京", "我搬到杭州了。", False),
    ],
)
def test_support_is_judged_in_any_script(note, evidence, supported):
    assert is_supported(note, evidence) is supported


values = st.recursive(
    st.none() | st.integers() | st.text(max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*MOVED, "summary", "notes"]), inner)
    ),
    max_leaves=10,
)


@given(values.map(json.dumps) | st.text(min_size=1))
def test_no_answer_can_break_the_reading(answer):
    assert not read(answer).notes


@given(
    st.lists(st.tuples(st.integers(1, 900), st.booleans()), max_size=30), st.integers(2048, 9000)
)
def test_a_request_fits_and_never_cuts_a_players_line(sizes, context):
    lines = [
        Line("Ivy" if own else "Mara", "word " * size + "end", "mara", 0, own or None, id=number)
        for number, (size, own) in enumerate(sizes, start=1)
    ]
    request = SummaryRequest("Ivy", "Earlier.", lines, None, 0, context)
    assert tokens.estimate_prompt(request.messages) + request.max_tokens <= context
    said = [line for line in request.messages[-1]["content"].split("\n") if "Mara:" in line]
    assert said == [f"Mara: {line.text}" for line in request.lines if not line.character_key]
