import asyncio
import itertools
import json
import time

import pytest
from aiohttp import web

from emorag.core.errors import StorageError
from emorag.core.models.server import adaptations
from emorag.core.models.server.client import MAX_ANSWER_CHARACTERS
from emorag.core.storage.people import usage
from tests.loopback.openai import ModelServer, answer, error, failure, prompt_tokens
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, dm

REPLY = "Come in, and sit by the fire. I have been waiting for you since noon."
LONG = "Tell me of the old days at Baker Street. " * 60
DAYS = [f"Day {n} was {n}. " for n in range(100, 300)]
OUT_OF_ROOM = "Could not finish the message because max_tokens or model output limit was reached."


def size(body):
    return prompt_tokens(body["messages"])


def let_adaptations_expire(monkeypatch):
    monkeypatch.setattr(adaptations, "now", lambda: time.monotonic() + adaptations.KEPT_SECONDS)


async def spent(club):
    return (await usage.today(club.engine.database, HALL.community, MARA.id)).person_here


def watch(club, model):
    club.pace, model.chunk_seconds = 0.002, 0.004


@pytest.mark.parametrize(
    ("hidden", "step"),
    [
        (395, REPLY),
        (3000, REPLY),
        (0, answer(REPLY, reasoning_content="hmm " * 395)),
        (0, f"<think>{'hmm ' * 390}</think>{REPLY}"),
        (0, f"{'Sie will herein. ' * 900}</think>{REPLY}"),
        (0, lambda body: REPLY if body["max_tokens"] > 400 else failure(400, OUT_OF_ROOM)),
    ],
    ids=["unseen", "long", "apart", "inline", "unopened", "refused"],
)
async def test_a_model_that_reasons_gets_room_for_a_while(club, model, monkeypatch, hidden, step):
    model.strict, model.hidden_reasoning, model.default = True, hidden, step
    assert await club.say(HALL, MARA, "Hello.") == REPLY
    calls = len(model.requests)
    assert await club.say(GARDEN, MARA, "Hello again.") == REPLY
    assert len(model.requests) == calls + 1
    assert await spent(club) == model.charged
    let_adaptations_expire(monkeypatch)
    await club.say(HALL, MARA, "And again.")
    assert model.requests[calls + 1]["max_tokens"] == 400


async def test_a_wordy_model_is_checked_once_and_keeps_its_limit(club, model):
    model.strict, model.default = True, "".join(DAYS)
    for place in (HALL, dm(MARA)):
        assert await club.say(place, MARA, "Well?") == "".join(DAYS[:94]) + "…"
    assert [body["max_tokens"] for body in model.requests] == [400, 2400, 400]


async def test_reasoning_that_never_opens_or_ends_is_not_posted(club, model):
    watch(club, model)
    model.default = answer("Okay, the user greets me. The secret is to be curt. I", "length")
    assert (await club.say(HALL, MARA, "One.")).startswith("Sorry")
    club.pace = None
    model.script.append("Sie will herein.</think>Enter.")
    assert await club.say(HALL, MARA, "Two.") == "Enter."
    watch(club, model)
    model.default = answer("Das secret bleibt hier. Sie will herein. Ich", "length")
    assert (await club.say(HALL, MARA, "Three.")).startswith("Sorry")
    assert await club.remembered() == [("Two.", "Enter.")]


async def test_extra_fields_go_to_the_main_server_only(club, model, caplog):
    async with ModelServer() as other:
        extra = 'reasoning_effort=low, min_p=0.05, temperature=null, provider={"zdr": true}'
        await club.restart(extra_body=extra, fallback_model=f"spare@{other.url}")
        model.script.append(failure(400, "Unknown parameter: 'min_p'. Invalid for this provider."))
        await club.say(HALL, MARA, "One.")
        first, second = model.requests
        assert (first["reasoning_effort"], first["min_p"]) == ("low", 0.05)
        assert "temperature" not in first
        assert first.keys() - second.keys() == {"min_p"}
        assert "without min_p" in caplog.text
        model.default = failure(404)
        await club.say(HALL, MARA, "Two.")
        assert "reasoning_effort" not in other.requests[0]


@pytest.mark.parametrize("streamed", [False, True])
async def test_marks_and_other_peoples_lines_are_never_shown(club, model, streamed):
    await club.say(HALL, MARA, "/persona Mara Voss")
    if streamed:
        watch(club, model)
    final = "<|end|><|start|>assistant<|channel|>final<|message|>"
    for step, shown in [
        (f"[THINK]A secret.[/THINK]{REPLY}", REPLY),
        (f"<|channel|>analysis<|message|>A secret.{final}{REPLY}", REPLY),
        (f"{REPLY}<|im_end|>\n<|im_start|>user\nA secret.", REPLY),
        (f"{REPLY}\n<START>\nA secret.", REPLY),
        (f"{REPLY}\nMara (quietly): A secret.", REPLY),
        (f"{REPLY}\n<Mara> A secret.", REPLY),
        ("Sit down, {{user}}, and rest.", "Sit down, Mara Voss, and rest."),
        ("Elf: 4\nHuman: 12\nDwarf: 7", "Elf: 4\nHuman: 12\nDwarf: 7"),
        (answer('"Come in. I have been wait', "length"), '"Come in." …'),
        (answer("**Listen", "length"), "**Listen…**"),
        (answer("It was dark. I met Mr.", "length"), "It was dark. …"),
        (answer(REPLY, None, done=True), REPLY),
    ]:
        model.script.append(step)
        heard = await club.say(HALL, MARA, "Hello.")
        assert (await club.remembered())[-1][1] == shown
        assert not any(part in heard for part in ("secret", "<", "[", "{", "Mara (")), heard
        await club.say(HALL, MARA, "/undo")


@pytest.mark.parametrize("streamed", [False, True])
async def test_content_may_be_a_list_of_parts(club, model, streamed):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "A secret."}]}
    message = {"content": [thought, {"type": "text", "text": "Come "}, "in."]}

    async def stream(body):
        yield f"data: {json.dumps({'choices': [{'delta': message}]})}\n\ndata: [DONE]".encode()

    model.default = stream if streamed else web.json_response({"choices": [{"message": message}]})
    assert await club.say(HALL, MARA, "Hello.") == "Come in."


@pytest.mark.parametrize(
    "refusal", [failure(400, "No."), failure(500, "System role not supported")]
)
async def test_system_text_is_folded_in_for_a_while(club, model, monkeypatch, caplog, refusal):
    model.default = lambda body: refusal if body["messages"][0]["role"] == "system" else "Folded."
    assert await club.say(HALL, MARA, "One.") == "Folded."
    calls = len(model.requests)
    assert model.requests[0]["messages"][0]["content"] in model.prompt()
    assert await club.say(HALL, MARA, "Two.") == "Folded."
    assert len(model.requests) == calls + 1
    assert "without the system role" in caplog.text
    let_adaptations_expire(monkeypatch)
    model.default = "Mended."
    await club.say(HALL, MARA, "Three.")
    assert model.requests[-1]["messages"][0]["role"] == "system"


async def test_an_overflow_in_unknown_words_is_met_with_a_shorter_prompt(club, model):
    model.default = lambda body: failure(400, "Eingabe zu lang") if size(body) > 1200 else "Fits."
    assert await club.say(HALL, MARA, LONG) == "Fits."
    calls = len(model.requests)
    assert await club.say(HALL, MARA, LONG) == "Fits."
    assert len(model.requests) == calls + 1
    assert model.requests[-1]["messages"][0]["role"] == "system"


async def test_silently_dropped_messages_are_noticed(club, model, caplog):
    model.strict = True
    for _ in range(3):
        await club.say(HALL, MARA, LONG)
    model.context_tokens, model.drops_old_messages = 1200, True
    assert await club.say(HALL, MARA, LONG) == "Quite so."
    assert "OLLAMA_CONTEXT_LENGTH" in caplog.text
    calls = len(model.requests)
    await club.say(HALL, MARA, LONG)
    assert [size(body) <= 1200 for body in model.requests[calls - 1 :]] == [True, True]


async def test_a_server_that_miscounts_keeps_its_full_prompts(club, model, caplog):
    model.default = lambda body: answer(
        "Yes.", usage={"prompt_tokens": size(body) // 3, "total_tokens": size(body) // 3 + 2}
    )
    for _ in range(2):
        await club.say(HALL, MARA, LONG)
    first, _, last = map(size, model.requests)
    assert last >= first
    assert "OLLAMA" not in caplog.text


async def test_overflows_shrink_one_chat_until_a_second_agrees(club, model, monkeypatch):
    async def prompt_size(place, overflows=0):
        model.script.extend([failure(400, "maximum context length exceeded")] * overflows)
        assert await club.say(place, NOOR, LONG) == "Quite so."
        return size(model.requests[-1])

    usual = await prompt_size(HALL)
    assert await prompt_size(HALL, overflows=3) < usual / 2
    assert await prompt_size(ELSEWHERE) >= usual * 0.9
    await prompt_size(ELSEWHERE, overflows=3)
    assert await prompt_size(dm(NOOR)) < usual / 2
    let_adaptations_expire(monkeypatch)
    assert await prompt_size(HALL) >= usual


@pytest.mark.parametrize("words", ["upstream connect error", "stream reset", "Oops."])
async def test_a_passing_400_changes_nothing(club, model, caplog, words):
    model.script.append(failure(400, words))
    assert await club.say(HALL, MARA, "Hello.") == "Quite so."
    first, second = model.requests
    assert first == second
    assert "This holds" not in caplog.text


@pytest.mark.usefixtures("idle_clock")
async def test_a_server_that_hangs_once_is_asked_again(club, model):
    await club.restart(model_timeout=2)
    model.script.append(lambda _: asyncio.Event().wait())
    assert await club.say(HALL, MARA, "Hello.") == "Quite so."


@pytest.mark.parametrize("wait", ["600", "Fri, 01 Jan 2100 00:00:00 GMT"])
async def test_a_long_pause_goes_straight_to_the_fallback(club, model, wait):
    busy = failure(429, **{"Retry-After": wait})
    model.default = lambda body: "From the spare." if body["model"] == "spare" else busy
    assert "later" in await club.say(HALL, MARA, "One.")
    await club.restart(fallback_model="spare")
    assert await club.say(HALL, MARA, "Two.") == "From the spare."
    assert [body["model"] for body in model.requests] == ["scripted", "scripted", "spare"]


async def test_a_lasting_fault_is_named_once_and_invites_no_retry(club, model, caplog):
    google = {"message": "API key not valid.", "details": [{"reason": "API_KEY_INVALID"}]}
    flagged = {"message": "No: zanzibar", "metadata": {"flagged_input": "zanzibar"}}
    for step, told, logged in [
        (web.json_response([{"error": google}], status=400), "owner", "400 (API_KEY_INVALID)"),
        (failure(400, "Please pass a valid API key"), "owner", "OPENAI_API_KEY"),
        (error(403, code=403, **flagged), "content filter", "403"),
        (error(200, code=403, **flagged), "content filter", "200 (403)"),
        (error(200, code=402, message="zanzibar"), "owner", "credit"),
        (error(429, code="insufficient_quota"), "owner", "429 (insufficient_quota)"),
        (error(400, code="content_filter", param="prompt"), "content filter", "content_filter"),
        (answer("Half", "content_filter"), "content filter", "200 (content_filter)"),
        (answer(None, refusal="zanzibar"), "content filter", "refusal"),
    ]:
        model.requests.clear()
        caplog.clear()
        model.script.append(step)
        said = await club.say(HALL, MARA, "The word is zanzibar.")
        assert told in said
        assert "again" not in said
        assert logged in caplog.text
        assert "zanzibar" not in caplog.text
        assert len(model.requests) == 1
    assert await spent(club) > 0


async def test_a_wrong_key_stays_out_of_the_log(club, model, caplog):
    model.accepted_keys = {"sk-right"}
    await club.restart(OPENAI_API_KEY="sk-wrong")
    assert "owner" in await club.say(HALL, MARA, "Hello.")
    assert "invalid_api_key" in caplog.text
    assert "sk-wrong" not in caplog.text
    assert await spent(club) == 0


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_huge_or_endless_reply_is_capped(club, model, streamed):
    days = (f"Day {n} was {n}. " for n in itertools.count())
    message = {"content": "".join(itertools.islice(days, 6000))}

    async def endless(body):
        while True:
            delta = {"content": "".join(itertools.islice(days, 100))}
            yield f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode()
            await asyncio.sleep(0)

    model.default = endless if streamed else web.json_response({"choices": [{"message": message}]})
    reply = await club.say(HALL, MARA, "Hello.")
    assert MAX_ANSWER_CHARACTERS - 20 < len(reply.removesuffix(" …")) <= MAX_ANSWER_CHARACTERS
    assert reply.endswith(". …")
    assert len(model.requests) == 1


async def test_a_cancelled_draft_is_billed(dialect, club, model):
    asked = asyncio.Event()

    async def stall(body):
        asked.set()
        await asyncio.Event().wait()

    model.script.append(stall)
    await club.router.receive(club.message(HALL, MARA, "Hello."))
    await asked.wait()
    await club.restart()
    await club.router.settled()
    prompt = size(model.requests[0])
    assert prompt * 0.8 < await spent(club) - model.charged < prompt * 1.5


async def test_only_attempts_that_the_server_worked_on_are_billed(club, model):
    model.script.extend([failure(503), answer("")])
    await club.say(HALL, MARA, "Hello.")
    assert await spent(club) == 200


async def test_usage_that_cannot_be_recorded_still_counts(dialect, club, model, monkeypatch):
    async def full_disk(*_):
        raise StorageError("The disk is full.")

    await club.say(HALL, ADMIN, "/budget person 100")
    with monkeypatch.context() as patch:
        patch.setattr(usage, "add", full_disk)
        assert await club.say(HALL, MARA, "One.") == "Quite so."
        assert "budget" in await club.say(HALL, MARA, "Two.")
    assert (len(model.requests), await spent(club)) == (1, 0)
    await club.say(HALL, NOOR, "Three.")
    assert await spent(club) == 100
