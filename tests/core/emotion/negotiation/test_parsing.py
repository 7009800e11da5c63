import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.emotion.negotiation.parsing import read_stance
from emorag.core.emotion.negotiation.task import EMOTION, SENTIMENT
from emorag.core.emotion.vector import EMOTIONS

P, N = "positive", "negative"


@pytest.mark.parametrize(
    ("answer", "proposed", "label"),
    [
        ("Reason: negative at first.\nDecision: positive", None, P),
        ("**Final decision:**\nNEGATIVE (some positive words)", None, N),
        ('```json\n{"reasoning": "not positive", "label": "Negative",}\n```', None, N),
        ("Decision: not negative, but positive", None, P),
        ("The input contains positive sentiment.", None, P),
        ("It is negative rather than positive.", None, N),
        ("It isn’t positive.", None, None),
        ("Decision: positive or negative", None, None),
        ("Reason: partly positive.\nDecision: mixed", None, None),
        ("Yes.", None, None),
        ("Yes.", N, N),
        ('{"agree": true}', N, N),
        ("Agree: no\nReason: it is not negative.", N, P),
        ("Agree: yes\nDecision: positive", N, P),
        ("Agree: no\nDecision: negative", N, N),
        ("Yes, it is positive.", N, None),
        ("No, it is negative.", N, None),
        ("No idea.", N, None),
        ("No doubt about it, negative.", N, N),
    ],
)
def test_answers_are_read_only_when_clear(answer, proposed, label):
    stance = read_stance(SENTIMENT, answer, proposed)
    assert (stance and stance.label) == label


def test_a_bare_no_names_none_of_nine_labels():
    assert read_stance(EMOTION, "No.", "joy") is None
    assert read_stance(EMOTION, "No, she is angry.", "joy").label == "anger"


def test_a_cut_off_answer_needs_a_stated_decision():
    assert read_stance(SENTIMENT, "It starts positive and", truncated=True) is None
    assert read_stance(SENTIMENT, "Decision: positive\nIt", truncated=True).label == P


@given(
    st.sampled_from(EMOTION.labels),
    st.lists(st.sampled_from([*EMOTION.labels, "not", "yes", "it"]), min_size=1).map(" ".join),
    st.fixed_dictionaries(dict.fromkeys(EMOTIONS, st.integers(0, 11))),
    st.booleans(),
)
def test_the_stated_decision_wins_whatever_the_reason_says(label, reason, scores, as_json):
    listed = ", ".join(f"{name} {score}" for name, score in scores.items())
    answer = f"Reason: {reason}\nDecision: {label}\nScores: {listed}"
    if as_json:
        answer = json.dumps({"reason": reason, "decision": label, "scores": scores})
    stance = read_stance(EMOTION, answer, "joy")
    assert stance.label == label
    assert stance.scores == (scores if all(1 <= s <= 10 for s in scores.values()) else {})


@given(st.lists(st.sampled_from([*'{}[]":,\n\\ ', "Decision", "Agree", "no", "yes", P, "é"])))
def test_no_label_is_invented(pieces):
    stance = read_stance(SENTIMENT, "".join(pieces))
    assert stance is None or (stance.label == P and P in pieces)
