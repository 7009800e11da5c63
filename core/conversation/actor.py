"""Recalls, prompts and cleans: everything between a line and its answer. Stores nothing."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from emorag.core.cast.character import Character
from emorag.core.conversation.cleanup import clean_reply
from emorag.core.conversation.line import Line
from emorag.core.conversation.prompt import Prompt, PromptBuilder
from emorag.core.emotion.mood import Mood
from emorag.core.errors import ContextOverflowError, UnusableAnswerError
from emorag.core.memory.bank import Bank, Recollection
from emorag.core.memory.memory import Encoding
from emorag.core.memory.query import Query
from emorag.core.models.chat import ChatModel

SMALLEST_BUDGET = 400
_DRAFTS = 2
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

    async def perform(self, cue: Cue, model: ChatModel) -> Performance:
        budget = self._budgets.get(
            model.name, self._tuning.context_tokens - self._tuning.reply_tokens
        )
        while True:
            prompt = await self._prompt(cue, budget)
            try:
                text = await self._speak(cue, prompt, model)
            except ContextOverflowError:
                if budget <= SMALLEST_BUDGET:
                    raise
                budget = max(SMALLEST_BUDGET, budget * 6 // 10)
            else:
                # Kept only once it has worked, so that a faulty server cannot shrink it for good.
                self._budgets[model.name] = budget
                return Performance(text, prompt.recalled)

    async def _prompt(self, cue: Cue, budget: int) -> Prompt:
        # Lore keys can be slow patterns.
        builder = await asyncio.to_thread(
            PromptBuilder, cue.character, [*cue.history, cue.line], cue.line.speaker, budget
        )
        in_window = [line.memory_id for line in builder.window if line.memory_id]
        query = Query(
            cue.line.text,
            cue.encoding,
            [*in_window, *cue.muted],
            newest=cue.newest_memory,
            asker=cue.line.speaker,
            context=" ".join(line.text[-_CONTEXT_CHARACTERS:] for line in cue.history[-2:]),
            mood=cue.mood.stirred if cue.mood else None,
        )
        recalled = await self._bank.recall(
            cue.character.key, cue.scopes, query, cue.strategy, self._tuning.memories
        )
        return builder.finish(recalled, cue.mood.in_words() if cue.mood else None)

    async def _speak(self, cue: Cue, prompt: Prompt, model: ChatModel) -> str:
        lines = [*cue.history, cue.line]
        others = {line.speaker for line in lines if line.character_key != cue.character.key}
        for _ in range(_DRAFTS):
            answer = await model.complete(
                prompt.messages,
                max_tokens=min(
                    self._tuning.reply_tokens, cue.reply_tokens or self._tuning.reply_tokens
                ),
                temperature=self._tuning.temperature,
            )
            names = cue.character.profile.names
            if text := clean_reply(answer.text, names, others, answer.truncated):
                return text
        raise UnusableAnswerError(
            f"{model.name} wrote only other people's lines. Try a stronger model."
        )
