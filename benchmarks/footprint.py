"""The most memory that a bot and an assessment take, on Linux: python -m benchmarks.footprint"""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
from asyncio.subprocess import DEVNULL, Process
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from aiohttp.test_utils import unused_port

from benchmarks.crowd import gathered
from benchmarks.material import Talk, print_row
from emorag.core.importing.bundled import read_bundled

_TURNS, _CHATS = 30, 2
_BOT_MB, _ASSESSMENT_MB = 450, 2500
_POLL_SECONDS = 0.05
_QUESTIONS = {
    "extraversion": "Do you look for company in the evening?",
    "openness": "What new thing would you like to learn, and why?",
}


@asynccontextmanager
async def _emorag(*arguments: str, env: Mapping[str, str]) -> AsyncIterator[Process]:
    """With no settings but the given ones, so that nobody's keys are used."""
    own = ("EMORAG_", "OPENAI_", "DISCORD_", "TELEGRAM_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "emorag.bot.cli",
        *arguments,
        env={**kept, **env},
        cwd=env["EMORAG_HOME"],
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


def _peak_mb(process: Process) -> float:
    """Counts mapped files and shared libraries too. Zero once the process has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        if found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    return 0


async def _bot(home: Path) -> None:
    canon = " ".join(m.text for material in read_bundled().values() for m in material.memories)
    talk, port = Talk(re.findall(r"\b[a-z]+\b", canon)), unused_port()
    async with gathered(_CHATS) as crowd:
        crowd.answer_with(talk.reply, seconds=0)
        async with _emorag("run", env=crowd.env(home) | {"EMORAG_WEB_PORT": str(port)}) as bot:
            await crowd.ready()
            await crowd.play(talk.message, _TURNS)
            async with aiohttp.request("GET", f"http://127.0.0.1:{port}/") as page:
                await page.read()
            peak = _peak_mb(bot)
    print_row(
        f"Peak memory on both platforms and the web, first start and {_TURNS} turns",
        f"{peak:.0f} MB",
        f"≤ {_BOT_MB} MB",
        0 < peak <= _BOT_MB,
    )


async def _assessment(home: Path) -> None:
    questions = {key: {"dimension": key, "rewritten_en": text} for key, text in _QUESTIONS.items()}
    (file := home / "tiny.json").write_text(json.dumps({"questions": questions}))
    peak, arguments = 0.0, ("assess", "holmes", "--questionnaire", str(file))
    async with _emorag(*arguments, env={"EMORAG_HOME": str(home)}) as process:
        while process.returncode is None:
            peak = max(peak, _peak_mb(process))
            await asyncio.sleep(_POLL_SECONDS)
    if process.returncode:
        raise RuntimeError("The assessment failed. Run `emorag assess holmes --short` to see why.")
    print_row(
        f"Peak memory of an assessment with no keys, {len(questions)} questions",
        f"{peak:,.0f} MB",
        f"≤ {_ASSESSMENT_MB:,} MB",
        peak <= _ASSESSMENT_MB,
    )


_PARTS = {"bot": _bot, "assessment": _assessment}


def report(only: str | None = None) -> None:
    for name in [only] if only else _PARTS:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(_PARTS[name](Path(folder)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=_PARTS)
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
