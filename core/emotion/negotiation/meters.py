"""Wrappers that count, ration or share a chat model's calls."""

import json

from emorag.core.errors import ModelError
from emorag.core.models.chat import ChatModel, Completion, Request
from emorag.core.models.wrapper import ModelWrapper
from emorag.core.storage.database import Database
from emorag.core.storage.memory import negotiations
from emorag.core.storage.people.usage import utc_day as today


class BudgetSpentError(ModelError):
    """The call was not made."""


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


class Counted(ModelWrapper):
    calls = 0

    async def _call(self, request: Request) -> Completion:
        self.calls += 1
        try:
            return await super()._call(request)
        except BudgetSpentError:
            self.calls -= 1
            raise


class Rationed(ModelWrapper):
    def __init__(self, model: ChatModel, budget: DailyBudget) -> None:
        super().__init__(model)
        self._budget = budget

    async def _call(self, request: Request) -> Completion:
        # Paid first, so that a crash in mid-call cannot make it free.
        await self._budget.spend()
        return await super()._call(request)


class Shared(ModelWrapper):
    """Asks each distinct question once. Only sound at temperature 0."""

    def __init__(self, model: ChatModel) -> None:
        super().__init__(model)
        self._answers: dict[str, Completion | ModelError] = {}

    async def _call(self, request: Request) -> Completion:
        key = json.dumps([request.messages, request.max_tokens, request.temperature])
        if key not in self._answers:
            try:
                self._answers[key] = await super()._call(request)
            except ModelError as error:
                self._answers[key] = error
        answer = self._answers[key]
        if isinstance(answer, ModelError):
            raise answer
        return answer
