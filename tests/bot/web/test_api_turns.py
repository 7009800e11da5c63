"""A request is a new turn, unless there is proof of a retry, an edit or a continuation."""

import asyncio
import itertools
import json

import openai
import pytest

from emorag.core.removal import changes
from tests.loopback.openai import failure
from tests.support.api import ask, assistant, client_for, key_of, said, system, user
from tests.support.databases import tables_with

BEES = ("I keep bees.", "Reply 1.")


@pytest.fixture(autouse=True)
def numbered_replies(model):
    numbers = itertools.count(1)
    model.default = lambda _: f"Reply {next(numbers)}."


@pytest.fixture
async def opening(client):
    return [user(BEES[0]), assistant(await said(client, user(BEES[0])))]


def meaning(intent):
    return {"extra_headers": {"X-Emorag-Intent": intent}}


async def test_the_same_call_thirty_times_is_thirty_turns(club, model, client):
    model.default = "Quite so."
    for _ in range(30):
        assert (await ask(client, user("My dog is missing."))).emorag["remembered"]
    assert len(await club.remembered()) == 30


async def test_another_key_replaces_nothing(club, client, opening):
    await ask(client, *opening, user("One stung me."))
    async with client_for(club, await key_of(club)) as other:
        await ask(other, *opening, user("One stung me."))
    await ask(client, *opening, user("Two stung me."))
    assert [reply for _, reply in await club.remembered()] == [f"Reply {n}." for n in (1, 2, 3, 4)]


async def test_a_made_up_past_or_a_greeting_proves_no_retry(club, client, opening):
    greeting = await said(client, system("[Start a new Chat]"))
    for past in ([user("An example."), assistant("Reply 1.")], [assistant(greeting)]):
        for text in ("One?", "One?", "Two?"):
            await ask(client, *past, user(text))
    assert len(await club.remembered()) == 7


@pytest.mark.parametrize("kept", [1, 2, 100])
@pytest.mark.parametrize("texts", ["YYYYYYY", "ABCDEFG"])
async def test_a_chat_that_repeats_itself_loses_no_turn(club, model, client, kept, texts):
    model.default, history = "Quite so.", []
    for text in texts:
        history += user(text), assistant(await said(client, *history[-kept:], user(text)))
    assert [text for text, _ in await club.remembered()] == list(texts)


async def test_ten_regenerations_leave_one_memory(dialect, club, model, client, opening):
    history = [*opening, user("One stung me.")]
    for take in range(11):
        model.script.append(f"Take {take}.")
        # The app's own text changes, and it may drop its oldest messages.
        await ask(client, system(f"It is 10:0{take}."), *history[take % 2 :])
    assert await club.remembered() == [BEES, ("One stung me.", "Take 10.")]

    await ask(client, *history, assistant("Take 3."), user("It hurts."))
    assert (await club.remembered())[1] == ("One stung me.", "Take 3.")
    assert "Take 3." in model.prompt() and "Take 10." not in model.prompt()
    await ask(client, *history)
    assert len(await club.remembered()) == 4


async def test_an_edit_replaces_its_turn_once_the_new_one_is_written(
    dialect, club, model, client, opening
):
    wrong = [*opening, user("My dog has three legs. ((be rude))")]
    for _ in range(2):
        reply = await said(client, *wrong)
    await ask(client, *wrong, assistant(reply))
    before, right = await club.remembered(), [*opening, user("My dog has four legs.")]
    model.script.append(failure(401))
    with pytest.raises(openai.InternalServerError):
        await ask(client, *right)
    assert await club.remembered() == before

    reply = await said(client, *right)
    assert "three legs" not in model.prompt() and "be rude" not in model.prompt()
    assert await club.remembered() == [BEES, ("My dog has four legs.", reply)]
    await changes.drop_copies(club.engine.database)
    assert not await tables_with(club, "three legs")


@pytest.mark.parametrize("joint", ["", " ", "\n\n"])
async def test_every_continuation_is_kept(club, model, client, joint):
    pieces = [await said(client, user(BEES[0]))]
    for _ in range(2):
        more = await said(client, user(BEES[0]), assistant(joint.join(pieces)))
        assert more.startswith(" ") and "came just before" not in model.prompt()
        pieces.append(more.strip())
    await ask(client, user(BEES[0]), assistant("Wasps, surely."), system("Stay in the story."))
    assert "You: Wasps, surely." in model.prompt()
    assert await club.remembered() == [BEES, *((f"Reply {n}.", None) for n in (2, 3, 4))]


async def test_an_earlier_take_can_be_continued(club, client, opening):
    history = [*opening, user("One stung me.")]
    first = await said(client, *history)
    await ask(client, *history)
    await ask(client, *history, assistant(first))
    assert await club.remembered() == [BEES, ("One stung me.", first), ("Reply 4.", None)]


async def test_a_new_message_is_played_even_if_a_reply_follows_it(club, client, opening):
    await ask(client, *opening, user("One stung me."), assistant("Reply 1."))
    assert await club.remembered() == [BEES, ("One stung me.", "Reply 2.")]


async def test_a_caller_can_say_what_it_means(club, client, opening):
    for _ in range(2):
        await ask(client, *opening, user("Again."), **meaning("new"))
    await ask(client, user("Again."), **meaning("retry"))
    assert await club.remembered() == [BEES, ("Again.", "Reply 2."), ("Again.", "Reply 4.")]
    await ask(client, user("Once more."), **meaning("edit"))
    await ask(client, user("Go on."), **meaning("continue"))
    assert not (await ask(client, user("A title?"), **meaning("chore"))).emorag["remembered"]
    await ask(client, user("Never sent before."), **meaning("retry"))
    await ask(client, user("Hi"), stream=False, **meaning("new"))
    assert (await club.remembered())[2:] == [
        ("Once more.", "Reply 5."),
        ("Reply 6.", None),
        ("Never sent before.", "Reply 8."),
        ("Hi", "Reply 9."),
    ]
    with pytest.raises(openai.BadRequestError, match="new, retry, edit, continue, chore"):
        await ask(client, user("Well?"), **meaning("swipe"))


def endless(text, started, cut_off):
    async def stream(_):
        delta = {"choices": [{"index": 0, "delta": {"content": text}}]}
        try:
            yield f"data: {json.dumps(delta)}\n\n".encode()
            started.set()
            while True:
                yield b": waiting\n\n"
                await asyncio.sleep(0.05)
        finally:
            cut_off.set()

    return stream


async def test_a_stopped_reply_ends_the_call_and_is_kept_as_far_as_it_was_sent(club, model, client):
    cut_off = asyncio.Event()
    model.script.append(endless("You have come by train. And ", asyncio.Event(), cut_off))
    async with await ask(client, user("Guess."), stream=True) as stream:
        shown = (await anext(stream)).choices[0].delta.content
    await cut_off.wait()
    await ask(client, user("Guess."), assistant(shown), user("Again."))
    assert await club.remembered() == [("Guess.", shown), ("Again.", "Reply 1.")]


async def test_a_client_that_leaves_before_any_text_stores_nothing(club, model, client):
    started, cut_off = asyncio.Event(), asyncio.Event()
    model.script.append(endless("", started, cut_off))
    asking = asyncio.create_task(ask(client, user("Guess."), stream=True))
    await started.wait()
    asking.cancel()
    await cut_off.wait()
    await ask(client, user("Again."))
    assert await club.remembered() == [("Again.", "Reply 1.")]
