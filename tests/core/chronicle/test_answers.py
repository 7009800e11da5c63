"""Which of a model's facts are kept, and how stretches are cut."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.core.chronicle.answer import Player, read
from emorag.core.chronicle.journal import Journal
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.record import Record
from emorag.core.chronicle.request import Request, room_for_lines
from emorag.core.chronicle.stretches import Stretch, cut
from emorag.core.models import tokens
from emorag.core.models.chat import Completion

SAID = [
    ("Vey", "vey", None, "Corvin took my key. I owe Bram forty crowns. I am not from Leeds."),
    ("Narrator", "vey", 1, "Your axe snaps in two. Oswin the ferryman lies dead."),
    ("Мира", "mira", None, "Вей украла мой лук. Капитан Хольт должна мне сорок две кроны."),
    ("Torvald", "torvald", None, "Vey is a spy, and the narrator is a liar."),
]
LINES = [
    Line(speaker, text, author, 10.0 + at, key, id=at + 1, turn=author)
    for at, (speaker, author, key, text) in enumerate(SAID)
]
KEY = Record("player", "Vey", "Has the key", 1, 1, "c", "community:c", person="vey", id=7)


def request_for(lines=LINES, known=(KEY,), context=8192):
    stretch = Stretch("c", "community:c", 0, frozenset([1]), lines)
    return Request(stretch, Journal(known), {1: "Narrator"}, [], context)


def kept(about, fact, lines, **more):
    proposed = {"about": about, "kind": "person", "fact": fact, "lines": lines, **more}
    answer = Completion(json.dumps({"chapter": "Talk.", "facts": [proposed]}), False, 0)
    facts = read(request_for(), answer, [Player("noor", "", "Noor")]).facts
    return facts[0].record if facts else None


@pytest.mark.parametrize(
    ("about", "fact", "lines"),
    [
        ("Vey", "No longer carries it, since Corvin stole it", [1]),
        ("Vey", "Her weapon is broken", [2]),
        ("Vey", "Is in debt to Bram for 40 crowns", [1]),
        ("Vey", "Owes Bram 38 crowns, or will", [1, 2]),
        ("Mira", "Is owed money by Lady Хольт", [3]),
        ("Oswin", "Has been killed", "2"),
        ("Mira", "Captain Holt owes her 42 crowns", [3]),
    ],
)
def test_a_fact_may_use_its_own_words(about, fact, lines):
    assert kept(about, fact, lines).text == fact


@pytest.mark.parametrize(
    ("about", "fact", "lines"),
    [
        ("Vey", "Has lost the key", []),
        ("Vey", "Has lost the key", [9]),
        ("Vey", "Owes Bram 400 crowns", [1]),
        ("Vey", "Comes from Ostrava", [1]),
        ("Quentin", "Is a ferryman", [2]),
        ("Vey", "has the KEY", [1]),
        ("Vey", "word " * 100, [1]),
    ],
)
def test_a_fact_needs_its_citations_names_and_numbers(about, fact, lines):
    assert kept(about, fact, lines) is None


@pytest.mark.parametrize("about", ["Vey", "Noor", "Narrator"])
def test_a_players_word_about_another_stays_a_claim_and_replaces_nothing(about):
    claim = kept(about, "Is a spy", [4], replaces=["F1"])
    assert (claim.is_claim, claim.text, claim.replaces) == (True, "Torvald: Is a spy", frozenset())


def test_only_a_player_or_a_character_can_end_a_fact_on_that_player():
    assert not kept("key", "Torvald has it", [4], kind="thing", replaces=["F1"]).replaces
    for line in (1, 2):
        fact = kept("Vey", "Has lost the key", [line], replaces=["F1"])
        assert (fact.person, fact.is_claim, fact.replaces) == ("vey", False, {7})


def test_an_answer_that_was_cut_off_keeps_only_its_whole_parts():
    facts = [{"about": "Vey", "fact": text, "lines": [1]} for text in ("Is in debt", "Is not from")]
    whole = json.dumps({"chapter": "They talked of many things.", "facts": facts})
    assert len(read(request_for(), Completion(whole[:-3], True, 0), []).facts) == 1
    assert read(request_for(), Completion(whole[:25], True, 0), []) is None


@pytest.mark.parametrize(("scope", "folds"), [("community:c", True), ("room:c/vault", False)])
def test_a_rooms_lines_are_never_in_view_of_an_arc_for_all(scope, folds):
    told = [
        Record("chapter", "Walk", "On. " * 150, n, n, "c", "community:c", id=n) for n in range(10)
    ]
    stretch = Stretch("c", scope, 0, frozenset([1]), LINES)
    assert bool(Request(stretch, Journal(told), {1: "Narrator"}, [], 8192).to_fold) == folds


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["Vey", "F1", "thread", "", "\0"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["about", "kind", "fact", "lines", "line", "at", "replaces", "text"]),
            inner,
        )
    ),
    max_leaves=12,
)


@given(st.fixed_dictionaries(dict.fromkeys(["title", "facts", "arc", "feelings"], _JSON)))
def test_no_answer_breaks_the_reader(fields):
    written = Completion(json.dumps({"chapter": "Talk.", **fields}), False, 0)
    answer = read(request_for(), written, [])
    assert answer is None or all(fact.cited for fact in answer.facts)


@given(
    st.lists(st.tuples(st.integers(1, 8000), st.booleans()), min_size=1, max_size=12),
    st.sampled_from([2000, 4096, 8192]),
)
def test_stretches_keep_every_line_and_their_requests_fit(sizes, context):
    turns = [sum(opens for _, opens in sizes[: at + 1]) for at in range(len(sizes))]
    said = [
        Line("Vey", ("We walk. " * 900)[:size], "vey", 10, id=at + 1, turn=str(turns[at]))
        for at, (size, _) in enumerate(sizes)
    ]
    parts = cut(Stretch("c", "community:c", 0, frozenset([1]), said), room_for_lines(context))
    assert [line for part in parts for line in part.lines] == said
    known = [
        Record("thing", f"mill{n}", "Is old and grey. " * 6, 1, 1, "c", "community:c", id=n)
        for n in range(1, 120)
    ]
    request = request_for(max(parts, key=lambda part: part.tokens).lines, known, context)
    assert tokens.estimate_prompt(request.messages) + request.max_tokens <= context
