"""How long a prompt each model takes, where that is less than the operator said."""

from collections.abc import Hashable, Sequence

from emorag.core.models import tokens
from emorag.core.models.chat import Completion, Message
from emorag.core.models.server.adaptations import Adaptations

# No context is smaller, so a lower count is a placeholder or leaves out what was cached.
_SMALLEST_CONTEXT = 256


class PromptBudgets:
    def __init__(self, configured: int) -> None:
        self._configured = configured
        self._budgets: Adaptations[int] = Adaptations()
        self._last_overflow: Adaptations[tuple[Hashable, int]] = Adaptations()
        self._miscounts: Adaptations[bool] = Adaptations()

    def of(self, model: str, chat: Hashable) -> int:
        return min(self._budgets.get(key, self._configured) for key in (model, (model, chat)))

    def fitted(self, model: str, chat: Hashable, budget: int) -> None:
        """After an overflow. One chat's text may be the cause, so it takes two to shrink all."""

        def keep(key: Hashable, where: str, size: int) -> None:
            notice = (
                f"{model} refused a longer prompt, so prompts in {where} shrink to {size} tokens. "
                "If this keeps coming, lower EMORAG_CONTEXT_TOKENS."
            )
            self._budgets.keep(key, size, notice)

        keep((model, chat), "one chat", budget)
        other, its_budget = self._last_overflow.get(model, (chat, budget))
        self._last_overflow.keep(model, (chat, budget))
        shared = max(budget, its_budget)
        if other != chat and shared < self._budgets.get(model, self._configured):
            keep(model, "all chats", shared)

    def seems_dropped(self, model: str, messages: Sequence[Message], answer: Completion) -> bool:
        """Whether the server counted fewer tokens than the prompt can have."""
        counted = answer.prompt_tokens or 0
        trusted = counted >= _SMALLEST_CONTEXT and not self._miscounts.get(model, False)
        return trusted and counted < tokens.fewest(messages)

    def confirm_drop(
        self, model: str, budget: int, shorter: Sequence[Message], answer: Completion
    ) -> bool:
        """A server that drops text counts a shorter prompt in full. One that miscounts does not."""
        if (answer.prompt_tokens or 0) < tokens.fewest(shorter):
            self._miscounts.keep(model, True, f"The prompt counts of {model} are off, and ignored.")
            return False
        notice = (
            f"The server of {model} silently drops part of the prompt, so prompts shrink to "
            f"{budget} tokens. Raise its context size (for Ollama, OLLAMA_CONTEXT_LENGTH), "
            "or lower EMORAG_CONTEXT_TOKENS."
        )
        self._budgets.keep(model, budget, notice)
        return True
