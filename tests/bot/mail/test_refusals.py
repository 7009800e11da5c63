from tests.loopback.driver import eventually
from tests.loopback.openai import staged
from tests.support.cli import emorag_json
from tests.support.club import HALL, MARA
from tests.support.interviews import DIMENSION_OF, ScriptedInterview

REFUSAL = "I'm sorry, but I can't continue this role-play."


async def test_the_fallback_answers_after_two_refusals(club, model):
    await club.restart(fallback_model="spare")
    model.script.extend([REFUSAL, "As an AI, I have no pipe."])
    assert await club.say(HALL, MARA, "Your pipe?") == "Quite so."
    assert [request["model"] for request in model.requests] == ["scripted", "scripted", "spare"]


async def test_a_reply_gets_one_more_call_whatever_the_reasons(club, model):
    model.script.extend(["Mara: I nod.", REFUSAL])
    assert "Quite so." not in await club.say(HALL, MARA, "Well?")
    assert len(model.requests) == 2


async def test_a_character_may_refuse(club, model):
    model.default = "I can't help you with that, stranger."
    assert await club.say(HALL, MARA, "Lend me a pound.") == model.default
    assert len(model.requests) == 1


async def test_a_streamed_refusal_is_never_shown(club, model):
    club.pace, model.chunk_seconds = 0.01, 0.02
    model.script.append(REFUSAL)
    await club.say(HALL, MARA, "Speak.")
    assert not any("sorry" in message.text for message in club.heard)
    assert [message.text for message in club.shown.values()] == ["Quite so."]


async def test_what_led_up_to_a_refusal_is_taken_back_before_the_next_answer(club, model):
    def showing():
        return [message.text for message in club.shown.values()]

    async def answers(body):
        await eventually(lambda: showing() == ["…"])
        return "Not tonight."

    club.pace = 0.01
    model.script.extend([staged("What a dark turn. ", showing, REFUSAL), answers])
    await club.say(HALL, MARA, "Speak.")
    assert showing() == ["Not tonight."]


async def test_an_interview_does_not_ask_again(home, model):
    interview, refused = ScriptedInterview(), []
    question = next(iter(DIMENSION_OF))

    def respond(body):
        if f"Interviewer: {question}" not in body["messages"][-1]["content"]:
            return interview(body)
        refused.append(body)
        return "As an AI, I am at level 3 here."

    model.default = respond
    await emorag_json("assess", "holmes", "--questionnaire", "bfi")
    assert refused
    assert all(body["messages"][-1]["content"].endswith(question) for body in refused)
