import asyncio

import pytest

from emorag.core.errors import PlatformError
from tests.loopback.openai import failure
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, OWNER, VAULT, dm
from tests.support.story import digest, takes_notes

pytestmark = pytest.mark.usefixtures("dialect")


async def test_the_bot_is_closed_until_an_owner_lets_a_chat_in(club, model):
    await club.restart(allow="")
    assert HALL.community in await club.say(HALL, MARA, "Hello?")
    assert await club.say(HALL, MARA, "Hello again?") == ""
    assert MARA.id in await club.say(dm(MARA), MARA, "/say hello")
    assert "private" in await club.say(HALL, ADMIN, "/allow")
    assert model.requests == []

    await club.say(HALL, OWNER, "/allow")
    assert await club.say(GARDEN, MARA, "Hello?") == "Quite so."
    assert "owner" in await club.say(HALL, ADMIN, f"/allow {ELSEWHERE.community}")
    assert "private" in await club.say(ELSEWHERE, MARA, "Hello?")
    await club.say(HALL, OWNER, "/disallow")
    assert "private" in await club.say(HALL, NOOR, "Hello?")


async def test_the_rate_limit_is_per_person_and_warns_once(club):
    await club.restart(user_rate_limit=2)
    answers = [await club.say(HALL, MARA, text) for text in ("a", "/say b", "c", "/say d")]
    assert answers == ["Quite so.", "Quite so.", "Slow down a little: the limit is 2 a minute.", ""]
    assert await club.say(HALL, NOOR, "e") == "Quite so."


async def test_it_answers_to_its_characters_name_only(club):
    assert await club.say(HALL, MARA, "Nice weather.", addressed=False) == ""
    assert await club.say(HALL, MARA, "ask holmes!", addressed=False) == "Quite so."
    await club.say(HALL, ADMIN, "/character switch 孙悟空")
    assert await club.say(HALL, NOOR, "ask holmes!", addressed=False) == ""
    assert await club.say(HALL, MARA, "请问悟空在吗", addressed=False) == "Quite so."


async def test_a_redelivered_message_is_answered_once(club):
    message = club.message(HALL, MARA, "Hello.")
    await asyncio.gather(club.router.receive(message), club.router.receive(message))
    await club.router.settled()
    await club.restart()
    await club.router.receive(message)
    await club.router.settled()
    assert len(club.heard) == len(await club.remembered()) == 1


async def test_conversations_run_side_by_side(club, model):
    both_asked = asyncio.Barrier(2)

    async def meet(body):
        await asyncio.wait_for(both_asked.wait(), 20)
        return "Together."

    model.default = meet
    for place in (HALL, GARDEN):
        await club.router.receive(club.message(place, MARA, "Hello."))
    await club.router.settled()
    assert [message.text for message in club.heard] == ["Together."] * 2


async def test_a_failure_gives_an_apology_and_stores_no_half_turn(club, model):
    model.script.append(failure(401))
    assert "Sorry" in await club.say(HALL, MARA, "First try.")
    await club.say(HALL, MARA, "Second try.")
    assert await club.remembered() == [("Second try.", "Quite so.")]
    assert "First try" not in model.prompt()


async def test_an_unsent_reply_is_sent_later_and_not_written_again(club, model):
    club.send_failures = [PlatformError("down")]
    assert await club.say(HALL, MARA, "Hello.") == "Quite so."
    assert len(model.requests) == 1


async def test_a_small_context_trims_the_prompt_and_is_remembered(club, model):
    overflow = failure(400, "This model's maximum context length is exceeded")
    model.default = lambda body: overflow if len(str(body["messages"])) > 3000 else "Fits."
    assert await club.say(HALL, MARA, "Tell me of Baker Street. " * 100) == "Fits."
    calls = len(model.requests)
    assert await club.say(HALL, MARA, "Go on.") == "Fits."
    assert len(model.requests) == calls + 1


async def test_an_overlong_message_is_refused(club, model):
    assert "8,000" in await club.say(HALL, MARA, "x" * 8001)
    assert model.requests == []


@pytest.mark.parametrize(
    ("told_in", "known_in"),
    [(dm(MARA), [dm(MARA)]), (VAULT, [VAULT]), (HALL, [HALL, GARDEN, VAULT])],
)
async def test_a_secret_stays_in_its_scope(club, model, told_in, known_in):
    model.default = lambda body: digest() if takes_notes(body) else "Quite so."
    await club.say(told_in, MARA, "The password to my safe is zanzibar.")
    await club.say(told_in, MARA, "/reset")
    await club.engine.worker.drain()
    for place in (dm(MARA), dm(NOOR), HALL, GARDEN, VAULT, ELSEWHERE):
        asker = MARA if place == dm(MARA) else NOOR
        await club.say(place, asker, "What is the password to the safe?")
        assert ("zanzibar" in model.prompt()) == (place in known_in)
        assert ("zanzibar" in await club.say(place, asker, "/why figures")) == (place in known_in)


async def test_a_turn_in_the_window_is_not_recalled_as_well(club, model):
    await club.say(HALL, MARA, "My parrot is called Admiral.")
    await club.say(HALL, NOOR, "What is the parrot called?")
    assert model.prompt().count("Admiral") == 1
    assert "Noor: What is the parrot called?" in model.prompt()


async def test_a_new_character_does_not_know_the_old_ones_scene(club, model):
    await club.say(dm(MARA), MARA, "My parrot is called Admiral.")
    await club.say(dm(MARA), MARA, "/character switch anne")
    await club.say(dm(MARA), MARA, "What is my parrot called?")
    assert "Anne Shirley" in model.prompt()
    assert "Admiral" not in model.prompt()
