"""Any OpenAI-compatible chat server, with enough room for a model that reasons first."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from emorag.core.errors import ContextOverflowError, ModelError, UnusableAnswerError
from emorag.core.models import tokens
from emorag.core.models.chat import CEILING_IN_TIMEOUTS, ChatModel, Completion, Request
from emorag.core.models.reasoning import ReasoningFilter
from emorag.core.models.server.adaptations import Adaptations
from emorag.core.models.server.connection import Connection, Reword
from emorag.core.models.server.dialect import Dialect
from emorag.core.models.server.faults import OutOfRoomError
from emorag.core.models.server.wire import Received
from emorag.core.models.template_marks import Answer, find_answer

# Reasoning is paid from the same allowance as the answer. These are added to it, in turn.
REASONING_TOKENS = (0, 2000, 8000)
# For servers that ignore the limit. It grows with the limit, so it never cuts what was asked for.
MAX_ANSWER_CHARACTERS = 12_000
_MOST_CHARACTERS_PER_TOKEN = 8
_CHECK_EVERY_CHARACTERS = 4000
_ROOM, _CONTEXT = "room", "context"


class ServerModel(ChatModel):
    is_small = False

    def __init__(
        self,
        name: str,
        base_url: str,
        api_key: str | None,
        timeout_seconds: float,
        extra_body: Mapping[str, Any] | None = None,
        reword: Reword | None = None,
    ) -> None:
        """With an empty name, the server must offer exactly one model."""
        self.name = name or "default"
        self._ceiling_seconds = timeout_seconds * CEILING_IN_TIMEOUTS
        self._connection = Connection(name, base_url, api_key, timeout_seconds, reword)
        self._dialect = Dialect(self.name, self._connection, extra_body or {})
        self._reasoning = ReasoningFilter(self.name)
        self._needed: Adaptations[int] = Adaptations()
        self._stated: Adaptations[int] = Adaptations()
        self._asking = asyncio.Lock()

    async def _call(self, request: Request) -> Completion:
        try:
            async with asyncio.timeout(self._ceiling_seconds):
                return await self._answer(request)
        except TimeoutError:
            raise ModelError(
                f"The model server at {self._connection.server} took over "
                f"{self._ceiling_seconds:g} s. Use a faster model, or raise EMORAG_MODEL_TIMEOUT."
            ) from None

    async def context_tokens(self) -> int | None:
        async with self._asking:
            if self._stated.get(_CONTEXT, -1) < 0:
                self._stated.keep(_CONTEXT, await self._connection.stated_context() or 0)
        return self._stated.get(_CONTEXT, 0) or None

    async def close(self) -> None:
        await self._connection.close()

    async def _answer(self, request: Request) -> Completion:
        """Asks again with more room for as long as reasoning may have taken the answer's."""
        asked = request.max_tokens
        stub: Completion | None = None
        unproven: Completion | None = None
        needs_more = False
        for room in REASONING_TOKENS[REASONING_TOKENS.index(self._needed.get(_ROOM, 0)) :]:
            if needs_more:
                self._keep(room)
            try:
                # A check must read on to any closing mark, and what it reads is not for showing.
                enough = (lambda _: False) if unproven else self._watch(request)
                received = await self._dialect.send(request, asked + room, enough)
            except OutOfRoomError:
                received = Received(finish_reason="length")
            answer = find_answer(received.content, received.cut)
            cut = received.cut and not answer.ended
            reasoned = answer.reasoned or received.reasoned_unseen
            suspect = cut and not received.reasoned_apart and self._reasoning.suspects(answer)
            self._reasoning.observe(answer, cut)
            completion = None if suspect else _completion(request, room, received, answer)
            if reasoned:
                unproven = None
                self._keep(room)
            if completion and not cut:
                return unproven or completion
            length = tokens.estimate(answer.text)
            needs_more = not answer.text or (reasoned and length < asked * 3 // 4)
            if completion and not needs_more:
                # Until the model has finished once, this could be reasoning that never opened.
                if reasoned or self._reasoning.knows_the_model or length < asked // 2:
                    return unproven or completion
                unproven = unproven or completion
            stub = completion or stub
            if received.abandoned:
                break
            # The server stopped short of the limit, so it was the context that ran out.
            if needs_more and asked < received.output_tokens < (asked + room) * 9 // 10:
                raise ContextOverflowError(
                    f"The prompt leaves {self.name} no room to reason. Raise the server's context "
                    "size, or lower EMORAG_CONTEXT_TOKENS."
                )
            if not self._dialect.sets_the_limit:
                break
        if unproven:
            self._reasoning.trust()
        if best := unproven or stub:
            return best
        raise UnusableAnswerError(
            f"{self.name} used up its tokens before it answered. Lower its reasoning_effort or "
            "raise max_tokens in EMORAG_EXTRA_BODY."
        )

    def _keep(self, room: int) -> None:
        if room > self._needed.get(_ROOM, 0):
            notice = f"{self.name} reasons before it answers, so it gets {room} more tokens."
            self._needed.keep(_ROOM, room, notice)

    def _watch(self, request: Request) -> Callable[[Received], bool]:
        """Feeds the preview, and says when an answer has grown past all use."""
        longest, checked = _longest(request), 0

        def enough(received: Received) -> bool:
            def showable() -> str:
                return self._reasoning.showable(received.content, received.reasoned_apart)[:longest]

            nonlocal checked
            if request.on_text:
                request.on_text(showable)
            if abs(received.characters - checked) < _CHECK_EVERY_CHARACTERS:
                return False
            checked = received.characters
            return not received.complete and len(showable()) == longest

        return enough


def _longest(request: Request) -> int:
    return max(MAX_ANSWER_CHARACTERS, request.max_tokens * _MOST_CHARACTERS_PER_TOKEN)


def _completion(
    request: Request, room: int, received: Received, answer: Answer
) -> Completion | None:
    text = answer.text[: _longest(request)]
    if room:
        # The added room is for reasoning, not for a longer answer.
        text = tokens.opening(text, 2 * request.max_tokens)
    truncated = (received.cut and not answer.ended) or text != answer.text
    used = received.cost(tokens.estimate_prompt(request.messages))
    return Completion(text, truncated, used, received.prompt_tokens or None) if text else None
