"""How the web app sees the services that `emorag run` has started, and has them start again."""

import asyncio

from emorag.bot.settings import Settings


class Control:
    def __init__(self) -> None:
        self.halt = asyncio.Event()
        """The services wind down when it is set."""
        self.changing = asyncio.Lock()
        """Held from reading the saved settings until the restart is over."""
        self.has_web_app = False
        self.platforms_up: set[str] = set()
        self.faults: dict[str, str] = {}
        """Why a platform has given up."""
        self.next_settings: Settings | None = None
        self._is_stopping = False
        self._restarted = asyncio.Event()

    def stop(self) -> None:
        self._is_stopping, self.next_settings = True, None
        self.halt.set()

    async def restart(self, settings: Settings) -> None:
        """Returns once the settings are in effect, or at once if the process is ending."""
        if not self._is_stopping:
            self.next_settings = settings
            self._restarted.clear()
            self.halt.set()
            await self._restarted.wait()

    def restarted(self) -> None:
        self.next_settings, self.platforms_up, self.faults = None, set(), {}
        if not self._is_stopping:
            self.halt.clear()
        self._restarted.set()
