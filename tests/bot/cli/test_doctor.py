import re
import socket
from dataclasses import replace

import pytest
from aiohttp import web

from emorag.bot.monitor import monitoring
from emorag.core.models.server import providers
from tests.loopback.openai import ModelServer, failure
from tests.support.cli import emorag

pytestmark = pytest.mark.usefixtures("home", "model", "dotenv")


def failures(result):
    return re.findall(r"(?m)^FAIL (.*)", result.stdout)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def test_it_says_which_file_it_read_or_looked_for(dotenv, tmp_path):
    assert f"none found at {tmp_path / '.env'}" in (await emorag("doctor")).stdout
    dotenv("EMORAG_CHARACTER=anne")
    result = await emorag("doctor")
    assert result.exit_code == 0
    assert f"read {tmp_path / '.env'}" in result.stdout and "anne plays" in result.stdout


async def test_it_fails_on_a_wrong_name_where_other_commands_warn_once(dotenv):
    dotenv("EMORAG_USER_DAILY_TOKEN=20000")
    hint = "Did you mean EMORAG_USER_DAILY_TOKENS?"
    result = await emorag("doctor")
    assert (result.exit_code, result.stderr) == (1, "Error: 1 check failed.\n")
    assert hint in result.stdout and "valid" not in result.stdout
    result = await emorag("run", stdin="Hello.\n")
    assert result.exit_code == 0 and "Quite so." in result.stdout
    assert result.stderr.count(hint) == 1


@pytest.mark.parametrize("command", ["doctor", "run", "chat"])
async def test_no_request_is_made_with_a_key_for_another_server(
    dotenv, model, monkeypatch, command
):
    dotenv(f"OPENAI_API_BASE={model.url}\nOPENAI_API_KEY=not-a-key\nEMORAG_MODEL=x")
    # Were the guard to fail, the request would still stay on this machine.
    monkeypatch.setattr("emorag.bot.settings.model.OPENAI_URL", model.url)
    result = await emorag(command, stdin="Hello.\n", OPENAI_BASE_URL="")
    assert result.exit_code == 1 and result.stderr.count("\n") == 1
    assert "Did you mean OPENAI_BASE_URL?" in result.stderr
    assert not model.requests and not model.listing_keys


@pytest.mark.parametrize(
    "name", ["CHARACTER", "QUESTIONNAIRES", "JUDGE", "FALLBACK_MODEL", "MODELS", "NEGOTIATORS"]
)
async def test_what_does_not_exist_fails_by_the_name_of_its_setting(model, name):
    model.default = lambda body: failure(404, "no model") if body["model"] == "nobody" else "Hi."
    value = "scripted,nobody" if name.endswith(("MODELS", "TORS")) else "nobody"
    result = await emorag("doctor", **{f"EMORAG_{name}": value})
    (fault,) = failures(result)
    assert result.exit_code == 1 and f"EMORAG_{name}" in fault and "nobody" in fault


async def test_a_model_with_several_jobs_is_asked_once(model):
    env = {"EMORAG_JUDGE": "b", "EMORAG_MODELS": "scripted,b", "EMORAG_RATER": "negotiated"}
    assert "Negotiator scripted" in (await emorag("doctor", **env)).stdout
    assert [body["model"] for body in model.requests] == ["scripted", "b"]


async def test_moderation_is_tried(model):
    async def moderate(_):
        return web.json_response({"results": [{"flagged": False}]})

    checker = ModelServer()
    checker.app.router.add_post("/v1/moderations", moderate)
    async with checker:
        assert (
            "ok   Moderation" in (await emorag("doctor", EMORAG_MODERATION_URL=checker.url)).stdout
        )
    (fault,) = failures(await emorag("doctor", EMORAG_MODERATION_URL=model.url))
    assert "EMORAG_MODERATION_URL" in fault


async def test_a_port_must_be_free_or_the_bots_own(model, platforms):
    taken, port = re.search(r":(\d+)", model.url)[1], str(free_port())
    env = {
        "EMORAG_TELEGRAM_WEBHOOK_URL": "https://rp.example.org/hook",
        "EMORAG_TELEGRAM_WEBHOOK_SECRET": "secret",
        "EMORAG_TELEGRAM_WEBHOOK_PORT": taken,
        "EMORAG_MONITOR_PORT": port,
        "EMORAG_WEB_PORT": port,
    }
    same, in_use = failures(await emorag("doctor", **platforms[1].env, **env))
    assert "same as EMORAG_WEB_PORT" in same and "another program" in in_use
    async with monitoring("127.0.0.1", int(port), None, lambda: None):
        assert "Monitor: running" in (await emorag("doctor", EMORAG_MONITOR_PORT=port)).stdout


async def test_a_provider_that_ends_its_speech_models_is_named(media, monkeypatch):
    env = {"EMORAG_SPEECH_MODEL": f"tts-1@{media.url}", "EMORAG_SPEECH_VOICE": "alloy"}
    assert "shut down" not in (await emorag("doctor", **env)).stdout
    stand_in = replace(providers.hosted_at(providers.OPENAI_URL), url=media.url)
    monkeypatch.setattr(providers, "PROVIDERS", (stand_in,))
    assert "note Speech server: OpenAI gave 6 January" in (await emorag("doctor", **env)).stdout


async def test_a_bot_that_is_open_to_everyone_is_asked_for_a_contact():
    assert "note Contact" in (await emorag("doctor", EMORAG_ALLOW="*")).stdout
    assert "Contact" not in (await emorag("doctor", EMORAG_ALLOW="*", EMORAG_CONTACT="Olga")).stdout
