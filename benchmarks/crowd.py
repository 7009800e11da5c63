"""Many chats on both loopback platforms, each of which speaks again once it is answered."""

import asyncio
import itertools
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emorag.core.places.place import Place
from tests.loopback.discord import DiscordLoopback
from tests.loopback.openai import ModelServer
from tests.loopback.telegram import TelegramLoopback
from tests.support.postgres import free_port

_NUMBER = re.compile(r"\bNo (\d+)\b")
_POLL_SECONDS = 0.05
_STALL_SECONDS = 90


@dataclass
class _Seat:
    platform: Any
    chat: Any
    user: Any
    asked: int = 0
    waiting: bool = False

    def answered(self) -> bool:
        # A reply that is still being streamed has no buttons.
        shown = self.platform.current(self.chat)
        return len(shown) >= self.asked and bool(shown[-1].buttons)

    def in_order(self) -> bool:
        numbers = [_NUMBER.findall(shown.text) for shown in self.platform.current(self.chat)]
        return numbers == [[str(number)] for number in range(self.asked)]


class Crowd:
    def __init__(self, platforms: tuple[Any, Any], model: Any, chats: int) -> None:
        self._platforms = platforms
        self._model = model
        self._seats = [
            _Seat(platform, platform.group(), platform.user(f"Player {number}"))
            for number, platform in zip(range(chats), itertools.cycle(platforms))
        ]
        self.answered_at: list[float] = []

    @property
    def places(self) -> list[Place]:
        return [Place(seat.chat.key, seat.chat.community) for seat in self._seats]

    def env(self, home: Path) -> dict[str, str]:
        env = {"EMORAG_HOME": str(home), "EMORAG_ALLOW": "*", "EMORAG_USER_RATE_LIMIT": "0"}
        for server in (*self._platforms, self._model):
            env |= server.env
        return env

    def shared_out(self, processes: int) -> list[dict[str, str]]:
        """Each process's own settings: a Discord shard, and a share of Telegram's webhook calls."""
        ports = [free_port() for _ in range(processes)]
        targets = self._platforms[1].webhook_targets = [f"http://127.0.0.1:{p}" for p in ports]
        return [
            {
                "EMORAG_DISCORD_SHARD_COUNT": str(processes),
                "EMORAG_DISCORD_SHARDS": str(shard),
                "EMORAG_TELEGRAM_WEBHOOK_URL": f"{targets[0]}/hook",
                "EMORAG_TELEGRAM_WEBHOOK_SECRET": "between-us",
                "EMORAG_TELEGRAM_WEBHOOK_PORT": str(port),
            }
            for shard, port in enumerate(ports)
        ]

    def answer_with(self, reply: Callable[[], str], seconds: float) -> None:
        """The model repeats the number of the message that it answers."""

        async def answer(body: dict[str, Any]) -> str:
            await asyncio.sleep(seconds)
            numbers = _NUMBER.findall(body["messages"][-1]["content"])
            return f"No {numbers[-1]} {reply()}" if numbers else reply()

        self._model.default = answer

    async def ready(self) -> None:
        for platform in self._platforms:
            await platform.ready(timeout=300)

    async def play(self, message: Callable[[], str], turns: int) -> None:
        """Until that many more messages have been sent and answered."""
        goal, progress_at = len(self.answered_at) + turns, time.monotonic()
        while len(self.answered_at) < goal:
            for seat in self._seats:
                if seat.waiting and seat.answered():
                    seat.waiting, progress_at = False, time.monotonic()
                    self.answered_at.append(progress_at)
                if turns and not seat.waiting:
                    text = f"No {seat.asked} {message()}"
                    await seat.platform.say(seat.chat, seat.user, text, mention=True)
                    seat.asked, seat.waiting, turns = seat.asked + 1, True, turns - 1
            if time.monotonic() - progress_at > _STALL_SECONDS:
                raise TimeoutError(f"{goal - len(self.answered_at)} messages got no answer.")
            await asyncio.sleep(_POLL_SECONDS)

    def chats_in_order(self) -> int:
        """Those that show exactly one answer for each message, in the order of asking."""
        return sum(seat.in_order() for seat in self._seats)


@asynccontextmanager
async def gathered(chats: int, shards: int = 1) -> AsyncIterator[Crowd]:
    async with (
        DiscordLoopback(shards=shards) as discord,
        TelegramLoopback() as telegram,
        ModelServer() as model,
    ):
        model.requests = deque(maxlen=1)
        yield Crowd((discord, telegram), model, chats)
