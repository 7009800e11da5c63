import pytest

from emorag.core.models import tokens
from tests.loopback.openai import answer, failure, text_of
from tests.support.club import ADMIN, HALL, MARA

SAME = "The fog is thick tonight. I should stay indoors if I were you."
BOX = "I opened the box and found a brass key inside."
SMILE = "He looked at me and smiled."
LONG = " ".join(f"Clue {n} led to house {n + 500}." for n in range(120))


async def test_a_loop_is_neither_shown_nor_prompted(club, model):
    club.pace, model.chunk_seconds = 0.002, 0.001
    model.script.extend(
        ["Good day.", answer("I went to the window. " + f"{SMILE} " * 55, "length")]
    )
    await club.say(HALL, MARA, "Good day.")
    await club.say(HALL, MARA, "And then?")
    assert [*club.shown.values()][-1].text == f"I went to the window. {SMILE}"
    assert max(message.text.count(SMILE) for message in club.heard) == 1
    await club.say(HALL, MARA, "Go on.")
    assert model.prompt().count(SMILE) == 1


@pytest.mark.parametrize("said", ["And tomorrow?", "/retry"])
async def test_a_copy_is_asked_for_again_and_both_calls_are_counted(club, model, said):
    model.script.extend([SAME, SAME, "Take a cab."])
    await club.say(HALL, MARA, "Shall I go out?")
    assert await club.say(HALL, MARA, said) == "Take a cab."
    assert ["Do not repeat" in model.prompt(at) for at in range(3)] == [False, False, True]
    assert "300" in await club.say(HALL, ADMIN, "/usage")


@pytest.mark.parametrize("second", [SAME, "Mara: I nod.", failure(401)])
async def test_nothing_is_lost_when_the_second_try_is_no_better(club, model, second):
    model.script.extend([SAME, SAME, second])
    await club.say(HALL, MARA, "Shall I go out?")
    assert await club.say(HALL, MARA, "Say that again, please.") == SAME
    assert len(model.requests) == 3


async def test_continue_does_not_restate(club, model):
    model.script.extend([BOX, f"{BOX} It was still warm."])
    await club.say(HALL, MARA, "What was in it?")
    assert await club.say(HALL, MARA, "/continue") == "It was still warm."
    assert str(await club.remembered()).count(BOX) == 1
    await club.say(HALL, MARA, "Warm?")
    assert model.prompt().count(BOX) == 1


async def test_a_copied_note_is_not_posted(club, model):
    def copies(body):
        lines = text_of(body["messages"][-1]).splitlines()
        note = next(line for line in lines if line.startswith("[Unless the story"))
        return f"{note}\n\nSherlock Holmes: It is Friday."

    model.script.append(copies)
    assert await club.say(HALL, MARA, "What day is it?") == "It is Friday."


async def test_a_long_reply_keeps_its_ending_and_the_prompt_leaves_it_room(club, model):
    await club.restart(context_tokens=4096)
    model.strict = True
    for n in range(8):
        await club.say(HALL, MARA, f"{n}: {LONG[:1900]}")
    await club.say(HALL, ADMIN, "/channel length long")
    model.script.append(LONG)
    assert await club.say(HALL, MARA, "Tell me all.") == LONG
    asked = model.requests[-1]
    assert tokens.estimate_prompt(asked["messages"]) + asked["max_tokens"] <= 4096


async def test_a_hint_may_ask_for_more(club, model):
    model.strict = True
    model.script.extend(["No.", LONG])
    await club.say(HALL, MARA, "Tell me all.")
    assert await club.say(HALL, MARA, "/retry at much greater length") == LONG


async def test_the_owner_s_limit_holds_and_the_cut_shows(club, model):
    await club.restart(reply_tokens=400)
    model.strict, model.default = True, LONG
    await club.say(HALL, ADMIN, "/channel length long")
    reply = await club.say(HALL, MARA, "Tell me all.")
    assert model.requests[0]["max_tokens"] == 400
    assert reply.endswith(". …")
    assert LONG.startswith(reply.removesuffix("…"))


async def test_a_small_model_gets_a_plain_prompt_and_a_short_reply(club, model, monkeypatch):
    monkeypatch.setattr(club.engine.models.main, "is_small", True)
    model.strict, model.default = True, LONG
    reply = await club.say(HALL, MARA, "My dog is missing and I am frightened")
    system, *turns = model.requests[0]["messages"]
    assert "[" not in model.prompt() and "first person" in system["content"].rpartition("\n")[2]
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * 3 + ["user"]
    assert turns[-1]["content"] == "My dog is missing and I am frightened"
    assert len(reply) < 300 and reply.endswith(".")
