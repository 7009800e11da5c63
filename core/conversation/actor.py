"""Recalls, prompts and cleans: everything between a line and its answer. Stores nothing."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from emorag.core.cast.character import Character
from emorag.core.conversation.cleanup import clean_reply
from emorag.core.conversation.line import Line
from emorag.core.conversation.prompt import Prompt, PromptBuilder
from emorag.core.emotion.mood import Mood
from emorag.core.errors import ContextOverflowError, ModelError, UnusableAnswerError
from emorag.core.memory.bank import Bank, Recollection
from emorag.core.memory.memory import Encoding, StoredMemory
from emorag.core.memory.query import Hit, Query
from emorag.core.metrics import STAGE_SECONDS
from emorag.core.models.chat import ChatModel, OnText

log = logging.getLogger(__name__)

PINNED = "pinned"
SMALLEST_BUDGET = 400
_DRAFTS = 2
_NUDGE = "\n\nAnswer that yourself, as {name}, in your own words."
_CONTEXT_CHARACTERS = 200


@dataclass(frozen=True)
class Tuning:
    context_tokens: int
    reply_tokens: int
    temperature: float
    memories: int


@dataclass(frozen=True)
class Cue:
    """What a character is to answer, and what it may draw on."""

    character: Character
    scopes: Sequence[str]
    strategy: str
    history: Sequence[Line]
    line: Line
    encoding: Encoding
    subject: str = ""
    """What recall is about, if not the line alone. `encoding` is of this."""
    pinned: Sequence[StoredMemory] = ()
    notes: Sequence[str] = ()
    company: Sequence[str] = ()
    """The names of the other characters present."""
    mood: Mood | None = None
    muted: Collection[int] = ()
    newest_memory: int | None = None
    reply_tokens: int | None = None


@dataclass(frozen=True)
class Performance:
    text: str
    recalled: list[Recollection]


class Actor:
    def __init__(self, bank: Bank, tuning: Tuning) -> None:
        self._bank = bank
        self._tuning = tuning
        self._budgets: dict[str, int] = {}

    async def perform(
        self, cue: Cue, models: Sequence[ChatModel], on_text: OnText | None = None
    ) -> Performance:
        """With the first of the models that gives an answer."""
        for model in models[:-1]:
            try:
                return await self._perform(cue, model, on_text)
            except ModelError as error:
                log.warning("%s Trying the fallback model.", error)
        return await self._perform(cue, models[-1], on_text)

    async def _perform(self, cue: Cue, model: ChatModel, on_text: OnText | None) -> Performance:
        budget = self._budgets.get(
            model.name, self._tuning.context_tokens - self._tuning.reply_tokens
        )
        while True:
            with STAGE_SECONDS.labels("recall").time():
                prompt = await self._prompt(cue, budget)
            try:
                with STAGE_SECONDS.labels("model").time():
                    text = await self._speak(cue, prompt, model, on_text)
            except ContextOverflowError:
                if budget <= SMALLEST_BUDGET:
                    raise
                budget = max(SMALLEST_BUDGET, budget * 6 // 10)
            else:
                # Kept only once it has worked, so that a faulty server cannot shrink it for good.
                self._budgets[model.name] = budget
                return Performance(text, prompt.recalled)

    async def _prompt(self, cue: Cue, budget: int) -> Prompt:
        lines = [*cue.history, cue.line]
        user = next((n.speaker for n in reversed(lines) if n.character_key is None), "the player")
        # Lore keys can be slow patterns.
        builder = await asyncio.to_thread(
            PromptBuilder, cue.character, lines, user, budget, cue.notes
        )
        in_window = [line.memory_id for line in builder.window if line.memory_id]
        query = Query(
            cue.subject or cue.line.text,
            cue.encoding,
            [*in_window, *cue.muted, *(stored.id for stored in cue.pinned)],
            newest=cue.newest_memory,
            asker=user,
            context=" ".join(line.text[-_CONTEXT_CHARACTERS:] for line in cue.history[-2:]),
            mood=cue.mood.stirred if cue.mood else None,
        )
        recalled = await self._bank.recall(
            cue.character.key, cue.scopes, query, cue.strategy, self._tuning.memories
        )
        pinned = [Recollection(stored, Hit(stored.id, 0, 0, {PINNED: 1})) for stored in cue.pinned]
        return builder.finish(pinned + recalled, cue.mood.in_words() if cue.mood else None)

    async def _speak(
        self, cue: Cue, prompt: Prompt, model: ChatModel, on_text: OnText | None
    ) -> str:
        lines = [*cue.history, cue.line]
        others = {line.speaker for line in lines if line.character_key != cue.character.key}
        others.update(cue.company)
        names = cue.character.profile.names

        def show(latest: Callable[[], str]) -> None:
            if on_text:
                on_text(lambda: clean_reply(latest(), names, others, truncated=True))

        messages = prompt.messages
        for _ in range(_DRAFTS):
            answer = await model.complete(
                messages,
                max_tokens=min(
                    self._tuning.reply_tokens, cue.reply_tokens or self._tuning.reply_tokens
                ),
                temperature=self._tuning.temperature,
                on_text=show if on_text else None,
            )
            # The whole reply follows shortly, so there is nothing more to preview.
            show(str)
            if text := clean_reply(answer.text, names, others, answer.truncated):
                return text
            # Asked the same way again, a model without sampling would say the same again.
            nudge = _NUDGE.format(name=cue.character.name)
            messages = [
                *messages[:-1],
                {"role": "user", "content": messages[-1]["content"] + nudge},
            ]
        raise UnusableAnswerError(
            f"{model.name} wrote only other people's lines. Try a stronger model."
        )
