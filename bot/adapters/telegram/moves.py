"""Groups that became supergroups, and so got a new id."""

from emorag.bot.mail.adapter import Host


class Moves:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._new_ids: dict[int, int] = {}

    def current(self, chat: int) -> int:
        return self._new_ids.get(chat, chat)

    async def note(self, old: int, new: int) -> None:
        # The host first: if it fails, the next request meets the move again.
        await self._host.moved(f"telegram:{old}", f"telegram:{new}")
        self._new_ids[old] = new
