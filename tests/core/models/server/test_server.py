import asyncio
import json

import pytest
from aiohttp import web

from emorag.core.errors import ContextOverflowError, ModelError, UnusableAnswerError
from emorag.core.models.chat import instruct
from emorag.core.models.server.client import ServerModel
from tests.loopback.openai import ModelServer, answer, error, failure


@pytest.fixture
async def client(model):
    client = ServerModel("scripted", model.url, "sk-very-secret", 20)
    yield client
    await client.close()


async def ask(client):
    return (await client.complete(instruct("a", "b"), max_tokens=50, temperature=0.5)).text


@pytest.mark.parametrize(
    "fault",
    [
        failure(429),
        failure(503),
        lambda _: web.json_response({"error": {"message": "upstream died"}}),
        lambda _: web.Response(text="<html>Welcome</html>", content_type="text/html"),
        lambda _: web.Response(text="{broken", content_type="application/json"),
        lambda _: web.json_response({"choices": [{"message": None}]}),
        answer(""),
        answer(None, reasoning_content="only thoughts"),
        answer("<think>never closed"),
        answer("Half a rep", "error"),
    ],
)
async def test_a_passing_fault_is_retried(client, model, fault):
    model.script.extend([fault, "Well."])
    assert await ask(client) == "Well."


@pytest.mark.parametrize(
    "step",
    [
        "<think>secret\nplan</think>\nWell.",
        "secret plan</think>Well.",
        "Well.<THINKING>secret plan",
        answer("Well.", reasoning="secret plan"),
    ],
)
async def test_reasoning_is_dropped(client, model, step):
    model.script.append(step)
    assert await ask(client) == "Well."


async def test_rejected_options_are_adapted_once_and_remembered(client, model):
    def strict(body):
        if "max_tokens" in body:
            return failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        return failure(400, "Unsupported value: 'temperature'") if "temperature" in body else "Ok."

    model.default = strict
    assert [await ask(client), await ask(client)] == ["Ok.", "Ok."]
    assert len(model.requests) == 4
    assert model.requests[-1]["max_completion_tokens"] == 50


async def test_a_model_that_spends_its_allowance_thinking_gets_more(client, model):
    model.default = lambda body: "Ok." if body["max_tokens"] > 1000 else answer("", "length")
    assert await ask(client) == "Ok."


@pytest.mark.parametrize(
    ("fault", "cure"),
    [(failure(401, "bad key sk-very-secret"), "OPENAI_API_KEY"), (failure(404), "EMORAG_MODEL")],
)
async def test_a_lasting_fault_names_its_cure_at_once(client, model, fault, cure):
    model.default = fault
    with pytest.raises(ModelError, match=cure) as raised:
        await ask(client)
    assert "sk-very-secret" not in str(raised.value)
    assert len(model.requests) == 1


async def test_overflow_is_told_from_a_rejected_option(client, model):
    model.default = failure(400, "maximum context length is 100; lower max_tokens")
    with pytest.raises(ContextOverflowError):
        await ask(client)


async def test_a_server_that_stays_silent_is_given_up(model):
    model.default = lambda _: asyncio.sleep(30)
    client = ServerModel("scripted", model.url, None, 0.2)
    with pytest.raises(ModelError, match="EMORAG_MODEL_TIMEOUT"):
        await ask(client)
    await client.close()


async def test_a_stopped_server_is_named():
    async with ModelServer() as stopped:
        client = ServerModel("scripted", stopped.url, None, 20)
    with pytest.raises(ModelError, match=f"Cannot reach .*{stopped.url}"):
        await ask(client)
    await client.close()


@pytest.mark.parametrize("offered", [["only"], ["one", "two"]])
async def test_the_model_name_can_be_left_out_if_there_is_just_one(model, offered):
    model.models = offered
    client = ServerModel("", model.url, None, 20)
    if len(offered) == 1:
        await ask(client)
        assert model.requests[0]["model"] == "only"
    else:
        with pytest.raises(ModelError, match=r"EMORAG_MODEL.*one, two"):
            await ask(client)
    await client.close()


def event(**delta):
    return f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode()


@pytest.mark.usefixtures("idle_clock")
async def test_a_steady_stream_may_outlast_the_time_out_with_nobody_watching(model):
    model.default, model.chunk_seconds = "word " * 25, 0.1
    client = ServerModel("scripted", model.url, None, 2)
    assert await ask(client) == model.default.strip()
    assert len(model.requests) == 1
    await client.close()


@pytest.mark.parametrize("chunk", [b": still here\n\n", event(content="a")])
@pytest.mark.usefixtures("idle_clock")
async def test_an_endless_trickle_meets_the_ceiling(model, chunk):
    async def trickle(body):
        while True:
            yield chunk
            await asyncio.sleep(0.02)

    model.default = trickle
    client = ServerModel("scripted", model.url, None, 0.4)
    with pytest.raises(ModelError, match="took over 4 s"):
        await ask(client)
    await client.close()


async def test_an_answer_is_kept_if_the_stream_breaks_after_its_end(client, model):
    async def broken(body):
        yield event(content="Well. \ud83c") + event(content="\udf19")
        yield b'data: {"choices": [{"finish_reason": "stop"}]}\n\ndata: {oops\n\n'

    model.script.append(broken)
    assert await ask(client) == "Well. 🌙"


async def test_endless_reasoning_is_not_read_for_ever(client, model):
    async def endless(body):
        while True:
            yield event(reasoning="and so " * 500)
            await asyncio.sleep(0)

    model.default = endless
    with pytest.raises(UnusableAnswerError, match="reasoning_effort"):
        await ask(client)
    assert len(model.requests) == 1


async def test_a_server_that_refuses_streams_is_asked_without(client, model):
    refusal = error(400, message="Verify your organisation first.", param="stream")
    model.default = lambda body: refusal if "stream" in body else "Ok."
    assert [await ask(client), await ask(client)] == ["Ok.", "Ok."]
    assert len(model.requests) == 3
    assert "stream_options" not in model.requests[-1]


async def test_room_for_reasoning_gives_way_to_a_small_context(client, model):
    model.strict, model.hidden_reasoning, model.context_tokens = True, 300, 1000
    assert [await ask(client), await ask(client)] == ["Quite so."] * 2
    assert [body.get("max_tokens") for body in model.requests] == [50, 2050, None, None]


async def test_an_echo_of_the_request_does_not_decide_what_an_error_means(client, model):
    detail = [{"loc": ["body", "temperature"], "msg": "not permitted", "input": "invalid api key"}]
    model.script.append(lambda _: web.json_response({"detail": detail}, status=422))
    assert await ask(client) == "Quite so."
    assert "temperature" not in model.requests[-1]
