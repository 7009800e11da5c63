"""What is marked for a server's cache must come again, because storing it costs extra."""

import json
import time
from itertools import pairwise

import pytest

from emorag.core.models.server import adaptations
from emorag.core.models.server.request_body import CACHED_SECONDS
from tests.loopback.openai import answer, failure, filler, marked_prefixes, prompt_tokens, text_of
from tests.support.club import ADMIN, HALL, MARA, NOOR, attached

CLAUDE = "anthropic/claude-sonnet-4.5"


@pytest.fixture
async def club(club):
    await club.restart(model=CLAUDE)
    return club


async def play(club, model, turns, sentences=1, players=(MARA,)):
    """Returns the requests for the replies."""
    bodies = []
    for turn in range(turns):
        line = f"I found clue {turn} by the river."
        model.default = filler(24 * sentences)
        start = len(model.requests)
        await club.say(HALL, players[turn % len(players)], f"{line} " * sentences)
        bodies.append(next(b for b in model.requests[start:] if line in str(b["messages"][-1])))
    return bodies


def repeated(bodies):
    """For each turn but the last, whether the next one starts with all that it marked."""
    return [
        tuple(map(text_of, after["messages"][: len(longest)])) == longest
        for before, after in pairwise(bodies)
        for longest in marked_prefixes(before)[-1:]
    ]


async def test_all_but_the_latest_message_is_marked_and_comes_again(club, model):
    await club.say(HALL, MARA, "/scene A foggy night at {{char}}'s rooms")
    await club.say(HALL, MARA, "/persona Vey: a smuggler")
    bodies = await play(club, model, 12)
    assert repeated(bodies) == [True] * 11
    for body in bodies[1:]:
        assert list(map(len, marked_prefixes(body))) == [1, len(body["messages"]) - 1]


async def test_in_a_group_it_comes_again_at_the_same_players_next_turn(club, model):
    """The profile names whoever is speaking."""
    bodies = await play(club, model, 8, players=(MARA, NOOR))
    assert repeated(bodies[::2]) == repeated(bodies[1::2]) == [True] * 3


async def test_the_mark_stands_before_a_note_that_moves_with_the_scene(club, model):
    note = {"depth_prompt": {"prompt": "Ivy whispers.", "depth": 4}}
    data = {"name": "Ivy", "description": "A gardener.", "extensions": note}
    card = json.dumps({"spec": "chara_card_v2", "data": data}).encode()
    await club.say(HALL, ADMIN, "/import", attachment=attached(card, "ivy.json"))
    await club.say(HALL, ADMIN, "/character ivy")
    bodies = await play(club, model, 8)
    assert "Ivy whispers." in str(bodies[-1])
    assert repeated(bodies) == [True] * 7
    assert len(marked_prefixes(bodies[-1])[-1]) > 8
    assert all(each.keys() == {"role", "content"} for each in bodies[-1]["messages"])


async def test_a_window_that_slides_at_every_turn_is_not_marked(club, model):
    await club.restart(context_tokens=3000)
    bodies = (await play(club, model, 8, sentences=30))[4:]
    assert [list(map(len, marked_prefixes(body))) for body in bodies] == [[1]] * 4


async def test_a_slow_chat_is_not_marked_until_it_quickens(club, model, monkeypatch):
    await play(club, model, 2)
    monkeypatch.setattr(adaptations, "now", lambda: time.monotonic() + CACHED_SECONDS)
    assert [len(marked_prefixes(body)) for body in await play(club, model, 2)] == [0, 2]


@pytest.mark.parametrize("settings", [{"model": "llama3"}, {"extra_body": "cache_control=null"}])
async def test_other_models_get_plain_text_as_does_anyone_who_asks(club, model, settings):
    await club.restart(**settings)
    await play(club, model, 2)
    assert "cache_control" not in str(model.requests)


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "Unknown parameter: 'messages[0].content[0].cache_control'."),
        failure(422, "Input should be a string"),
        failure(500, "TypeError"),
    ],
    ids=["named", "unexplained", "crash"],
)
async def test_a_server_that_cannot_take_the_mark_goes_without(club, model, caplog, refusal):
    model.default = lambda body: refusal if marked_prefixes(body) else "Fine."
    assert await club.say(HALL, MARA, "One.") == "Fine."
    calls = len(model.requests)
    assert await club.say(HALL, MARA, "Two.") == "Fine."
    assert len(model.requests) == calls + 1
    assert model.requests[0].keys() == model.requests[-1].keys()
    assert "without cache_control" in caplog.text


async def test_a_count_that_leaves_out_the_cache_is_not_taken_for_dropped_text(club, model):
    def counted(body):
        stored = prompt_tokens(body["messages"])
        usage = {"prompt_tokens": 9, "total_tokens": 12, "cache_creation_input_tokens": stored}
        return answer("Yes.", usage=usage)

    model.default = counted
    await club.say(HALL, MARA, "Tell me of the old days at Baker Street. " * 60)
    assert len(model.requests) == 1
