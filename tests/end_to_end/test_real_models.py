import asyncio
import socket
import sys
from pathlib import Path

import aiohttp
import pytest

from tests.support.cli import emorag, run_process

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
# With the time in the prompt, a seeded model would answer differently from minute to minute.
NO_CLOCK = "/time off\n"
SEEDED = [
    *(sys.executable, "-c"),
    "import torch; torch.manual_seed(0); from emorag.bot.cli import main; main()",
]


async def test_with_no_keys_run_is_a_terminal_chat_on_the_embedded_model(home):
    env = {"EMORAG_EMBEDDED_MODEL": SMALLEST, "EMORAG_REPLY_TOKENS": "40"}
    code, out, err = await run_process(
        *SEEDED, "run", stdin=f"{NO_CLOCK}Who are you?\n/why figures\n", env=env
    )
    reply, why = out.split("no gaps.")[1].split("The message felt")
    assert code == 0
    assert len(reply.split()) >= 2
    assert "Sherlock Holmes recalled:" in why
    assert "DISCORD_TOKEN" in err
    assert "a small model for trying things out" in err


@pytest.fixture
async def transformers_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    process = await asyncio.create_subprocess_exec(
        program,
        "serve",
        SMALLEST,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--dtype",
        "float32",
        "--default-seed",
        "0",
    )
    try:
        async with aiohttp.ClientSession() as http, asyncio.timeout(600):
            while process.returncode is None:
                try:
                    (await http.get(f"http://127.0.0.1:{port}/health")).release()
                    break
                except aiohttp.ClientError:
                    await asyncio.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        await process.wait()


async def test_a_real_openai_compatible_server_answers(home, transformers_server):
    result = await emorag(
        "chat",
        stdin=f"{NO_CLOCK}Where do you live?\n/why figures\n",
        OPENAI_BASE_URL=transformers_server,
        EMORAG_MODEL=SMALLEST,
        # A fixed allowance, or a model that rambles is given minutes to show that it was reasoning.
        EMORAG_EXTRA_BODY="max_tokens=40",
    )
    reply, why = result.stdout.split("no gaps.")[1].split("The message felt")
    assert result.exit_code == 0
    assert all("cut short" in line for line in result.stderr.splitlines())
    assert len(reply.split()) >= 2
    assert "Baker Street" in why
