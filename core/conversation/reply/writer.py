"""Recalls, prompts and cleans: everything between a line and its answer. Stores nothing."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from emorag.core.arrays import Floats
from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line, last_player
from emorag.core.conversation.prompt.budgets import PromptBudgets
from emorag.core.conversation.prompt.builder import Background, Prompt, PromptBuilder
from emorag.core.conversation.recall import LINES_READ, query_for
from emorag.core.conversation.reply.cleanup import Cleaner
from emorag.core.conversation.reply.refusals import Role
from emorag.core.defaults import Tuning
from emorag.core.errors import (
    BudgetError,
    ContextOverflowError,
    ModelError,
    ModelSetupError,
    OutOfRoleError,
    UnexplainedRefusalError,
    UnusableAnswerError,
)
from emorag.core.memory.bank import Bank, Opened
from emorag.core.memory.memory import Encoding
from emorag.core.memory.query import Recollection
from emorag.core.metrics import STAGE_SECONDS
from emorag.core.models import tokens
from emorag.core.models.chat import ChatModel, Completion, Message, OnText

log = logging.getLogger(__name__)

SMALLEST_BUDGET = 400
# A small model goes on with the pattern of names, so the last name that it sees is its own.
_NUDGE = "\n\nAnswer that yourself, as {name}, in your own words.\n\n{name}:"
_REMINDER = (
    "\n\nStay in the story as {name}. If this should not go on, "
    "decline or turn the scene in {name}'s own voice.\n\n{name}:"
)
# A prompt with room to spare chooses among this many more memories for each usual one.
_MORE_PER_PLACE = 4
# A model may write a line for anyone in so many of the latest lines.
_LINES_WITH_NAMES = 100

_Ask: TypeAlias = Callable[[Sequence[Message]], Awaitable[Completion]]


@dataclass(frozen=True)
class ReplyRequest:
    """What a character is to answer, and what it may draw on."""

    character: Character
    scopes: Sequence[str]
    strategy: str
    history: Sequence[Line]
    line: Line
    encoding: Encoding
    subject: str = ""
    """The text to recall by, where that is more than the line. `encoding` encodes it."""
    kept_in_mind: Sequence[Recollection] = ()
    """Memories that come whatever the line is about."""
    background: Background = field(default_factory=Background)
    company: Sequence[str] = ()
    """The names of the other characters present."""
    stirred: Floats | None = None
    """The part of the mood that may colour recall."""
    opened: Opened | None = None
    muted: Collection[int] = ()
    newest_memory: int | None = None
    reply_tokens: int | None = None
    conversation: str = ""
    """Whose prompts shrink after an overflow. Without it, all that share the scopes do."""
    keeps_refusals: bool = False
    """Whether a refusal by the model is an answer too, as in an interview."""
    fills_the_prompt: bool = False
    """Whether a question or a scene's opening gets as many memories as there is room for."""


@dataclass(frozen=True)
class WrittenReply:
    text: str
    prompt: Prompt
    usage: tokens.Usage


class _Reader:
    """Reads the answers to one request, and keeps refusals out of the preview."""

    def __init__(self, request: ReplyRequest, on_text: OnText | None) -> None:
        self._cleaner = _cleaner(request)
        self._role = None if request.keeps_refusals else Role(request.character.profile)
        self._on_text = on_text
        self._previewed = False
        self.on_text = self._show if on_text else None

    def read(self, answer: Completion) -> tuple[str, bool]:
        """The clean text, and whether the model refuses in it."""
        text = self._cleaner.reply(answer.text, answer.truncated)
        return text, bool(self._role and self._role.is_broken_by(text))

    def pause(self) -> None:
        if self._on_text:
            self._on_text(str)

    def take_back(self) -> None:
        self._show(str)

    def _show(self, latest: Callable[[], str]) -> None:
        if self._on_text:
            self._on_text(lambda: self._preview(latest()))

    def _preview(self, written: str) -> str:
        text = self._cleaner.reply(written, truncated=True)
        if not text or (self._role and self._role.may_be_broken_by(text)):
            # A message cannot be emptied, so what it showed has to be written over.
            return "…" if self._previewed else ""
        self._previewed = True
        return text


class ReplyWriter:
    def __init__(self, bank: Bank, tuning: Tuning) -> None:
        self._bank = bank
        self._tuning = tuning
        self._budgets = PromptBudgets(tuning.context_tokens - tuning.reply_tokens)

    async def write(
        self, request: ReplyRequest, models: Sequence[ChatModel], on_text: OnText | None = None
    ) -> WrittenReply:
        """Tries each model in turn, until one gives an answer."""
        reader = await asyncio.to_thread(_Reader, request, on_text)
        failures: list[ModelError] = []
        for model in models:
            if failures:
                log.warning("%s Trying the fallback model.", failures[-1])
            try:
                return await self._write_with(request, model, reader)
            except ModelError as error:
                failures.append(error)
        # A broken fallback must not hide that the usual model may work the next time.
        if len(failures) > 1 and isinstance(failures[-1], ModelSetupError):
            log.error("%s", failures.pop())
        raise failures[-1]

    async def _write_with(
        self, request: ReplyRequest, model: ChatModel, reader: _Reader
    ) -> WrittenReply:
        async def ask(messages: Sequence[Message]) -> Completion:
            limit = self._tuning.reply_tokens
            try:
                with STAGE_SECONDS.labels("model").time():
                    return await model.complete(
                        messages,
                        max_tokens=min(limit, request.reply_tokens or limit),
                        temperature=self._tuning.temperature,
                        on_text=reader.on_text,
                    )
            finally:
                # The whole reply or another attempt follows, so there is nothing more to preview.
                reader.pause()

        prompt, answer = await self._fit(request, model, ask)
        *earlier, last = prompt.messages
        tried = set()
        while True:
            text, refuses = await asyncio.to_thread(reader.read, answer)
            if text and not refuses:
                return WrittenReply(text, prompt, tokens.usage(prompt.messages, answer))
            reader.take_back()
            # Asked the same way again, a model without sampling would say the same again.
            nudge = _REMINDER if refuses else _NUDGE
            if nudge in tried:
                break
            tried.add(nudge)
            nudged = last["content"] + nudge.format(name=request.character.name)
            answer = await ask([*earlier, {"role": "user", "content": nudged}])
        if refuses:
            raise OutOfRoleError(f"{model.name} twice declined to answer in character.")
        raise UnusableAnswerError(
            f"{model.name} wrote only other people's lines. Try a stronger model."
        )

    async def recall_for(self, request: ReplyRequest, model: ChatModel) -> list[Recollection]:
        """The memories that the prompt would hold. It costs no model call."""
        budget = await self.budget_of(model, request.conversation or tuple(request.scopes))
        return (await self._recall_and_build(request, budget)).recalled

    async def budget_of(self, model: ChatModel, chat: Hashable = None) -> int:
        """The longest prompt that both the operator and the model's server allow."""
        budget = self._budgets.of(model.name, chat)
        if stated := await model.context_tokens():
            return min(budget, max(SMALLEST_BUDGET, stated - self._tuning.reply_tokens))
        return budget

    async def _fit(
        self, request: ReplyRequest, chosen: ChatModel, ask: _Ask
    ) -> tuple[Prompt, Completion]:
        """Asks with shorter prompts until the model takes one."""
        chat = request.conversation or tuple(request.scopes)
        budget = usual = await self.budget_of(chosen, chat)
        model = chosen.name
        guessed = False
        while True:
            prompt = await self._prompt(request, budget)
            try:
                answer = await ask(prompt.messages)
                break
            except (ContextOverflowError, UnexplainedRefusalError) as error:
                unexplained = isinstance(error, UnexplainedRefusalError)
                if budget <= SMALLEST_BUDGET or (unexplained and guessed):
                    raise
                # The prompt may be far below its budget, and must really get shorter.
                size = min(budget, tokens.estimate_prompt(prompt.messages))
                budget = max(SMALLEST_BUDGET, size // 2 if unexplained else size * 6 // 10)
                guessed = guessed or unexplained
        if budget < usual:
            self._budgets.fitted(model, chat, budget)
        if self._budgets.seems_dropped(model, prompt.messages, answer):
            budget = max(SMALLEST_BUDGET, answer.prompt_tokens or 0)
            shorter = await self._prompt(request, budget)
            # The first answer is paid for, and better than an apology.
            with suppress(ModelError, BudgetError):
                second = await ask(shorter.messages)
                if self._budgets.confirm_drop(model, budget, shorter.messages, second):
                    return shorter, second
        return prompt, answer

    async def _prompt(self, request: ReplyRequest, budget: int) -> Prompt:
        with STAGE_SECONDS.labels("recall").time():
            return await self._recall_and_build(request, budget)

    async def _recall_and_build(self, request: ReplyRequest, budget: int) -> Prompt:
        lines, character = [*request.history, request.line], request.character
        user, k = last_player(lines), self._tuning.memories
        # Lore keys can be slow patterns.
        builder = await asyncio.to_thread(
            PromptBuilder, character, lines, user, budget, request.background
        )
        in_window = {
            line.memory_id for line in (*builder.window, *builder.before) if line.memory_id
        }
        kept = [each for each in request.kept_in_mind if each.stored.id not in in_window]
        if (opened := request.opened) is None:
            opened = await self._bank.open(character.key, request.scopes)
        earlier = {line.memory_id for line in lines[-LINES_READ:] if line.memory_id}
        meanings = await self._bank.meanings(opened, earlier.difference(request.muted))
        query = replace(
            query_for(character, lines, request.subject, request.encoding, meanings),
            excluded=[*in_window, *request.muted, *(each.stored.id for each in kept)],
            newest=request.newest_memory,
            mood=request.stirred,
            real_time=request.background.clock is not None,
        )
        # A full prompt is mostly not cached, so only a turn that reaches back gets one.
        fills = request.fills_the_prompt and (
            builder.opens_a_scene
            or await asyncio.to_thread(lambda: query.wording.asks_for_something)
        )
        recalled = await self._bank.recall(
            character.key,
            request.scopes,
            replace(query, more=_MORE_PER_PLACE * k) if fills else query,
            request.strategy,
            k,
            with_later=True,
            opened=opened,
        )
        return await asyncio.to_thread(builder.finish, [*kept, *recalled], len(kept) + k, fills)


def _cleaner(request: ReplyRequest) -> Cleaner:
    key, profile = request.character.key, request.character.profile
    lines = [*request.history[-_LINES_WITH_NAMES:], request.line]
    others = {line.speaker for line in lines if line.character_key != key}
    return Cleaner(profile.called, last_player(lines), profile.names, [*others, *request.company])
