"""Wrappers that count, ration or share a chat model's calls."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime

from emorag.core.errors import ModelError
from emorag.core.models.chat import ChatModel, Completion, Message, OnText
from emorag.core.storage import negotiations
from emorag.core.storage.database import Database


class BudgetSpentError(ModelError):
    """The call was not made."""


def today() -> str:
    return datetime.now(UTC).date().isoformat()


class DailyBudget:
    """Kept in the database, so restarts and other processes draw on the same calls."""

    def __init__(self, database: Database, calls: int) -> None:
        self._database = database
        self._calls = calls

    async def left(self) -> int:
        return max(self._calls - await negotiations.calls_on(self._database, today()), 0)

    async def spend(self) -> None:
        async with self._database.transaction() as tx:
            granted = await negotiations.take_call(tx, today(), self._calls)
        if not granted:
            raise BudgetSpentError("Today's EMORAG_NEGOTIATION_DAILY_CALLS are spent.")


class _Wrapper:
    def __init__(self, model: ChatModel) -> None:
        self.name = model.name
        self._model = model

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        on_text: OnText | None = None,
    ) -> Completion:
        try:
            return await self._call(messages, max_tokens, temperature)
        finally:
            # A server's only model learns its name at its first call.
            self.name = self._model.name

    async def close(self) -> None:
        """The wrapped model's owner closes it."""

    async def _call(
        self, messages: Sequence[Message], max_tokens: int, temperature: float
    ) -> Completion:
        return await self._model.complete(messages, max_tokens=max_tokens, temperature=temperature)


class Counted(_Wrapper):
    calls = 0

    async def _call(
        self, messages: Sequence[Message], max_tokens: int, temperature: float
    ) -> Completion:
        self.calls += 1
        try:
            return await super()._call(messages, max_tokens, temperature)
        except BudgetSpentError:
            self.calls -= 1
            raise


class Rationed(_Wrapper):
    def __init__(self, model: ChatModel, budget: DailyBudget) -> None:
        super().__init__(model)
        self._budget = budget

    async def _call(
        self, messages: Sequence[Message], max_tokens: int, temperature: float
    ) -> Completion:
        # Paid first, so that a crash in mid-call cannot make it free.
        await self._budget.spend()
        return await super()._call(messages, max_tokens, temperature)


class Shared(_Wrapper):
    """Asks each distinct question once. Only sound at temperature 0."""

    def __init__(self, model: ChatModel) -> None:
        super().__init__(model)
        self._answers: dict[str, Completion | ModelError] = {}

    async def _call(
        self, messages: Sequence[Message], max_tokens: int, temperature: float
    ) -> Completion:
        key = json.dumps([messages, max_tokens, temperature])
        if key not in self._answers:
            try:
                self._answers[key] = await super()._call(messages, max_tokens, temperature)
            except ModelError as error:
                self._answers[key] = error
        answer = self._answers[key]
        if isinstance(answer, ModelError):
            raise answer
        return answer
